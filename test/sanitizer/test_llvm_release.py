"""What differs between releases of LLVM, and a sample of the cases.

These tests use only rezzan-cc, so they run with any release, whichever AFL++ is installed.
"""

import re
from pathlib import Path

import pytest

from support import BIN, CLANG, LLVM_VERSION, run

HERE = Path(__file__).parent
# The value of REZZAN_BYTE_PRECISE | REZZAN_AT_LINK.
AT_LINK = "3"

levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


def compile_text(source, *flags):
    command = [BIN / "rezzan-cc", "-O2", "-S", "-emit-llvm", *flags, "-xc", "-", "-o", "-"]
    return run(command, input=source).stdout


def report_of(source, folder, *flags, language="c"):
    (folder / f"main.{language}").write_text(source)
    compiler = "rezzan-cc" if language == "c" else "rezzan-c++"
    run([BIN / compiler, "-g", "-w", *flags, f"main.{language}"], cwd=folder)
    return run([folder / "a.out"], check=False).stderr


@levels
@pytest.mark.parametrize("offset", [13, -3])
def test_misaligned_cast_is_checked_at_both_ends(offset, level, tmp_path):
    source = f"""#include <stdlib.h>
      __attribute__((noinline)) int get(char *bytes, long at) {{ return *(int *)(bytes + at); }}
      int main(int n, char **v) {{
        char *volatile block = calloc(16, 1);
        return get(block, {offset} * n); }}"""
    assert "heap-buffer-overflow" in report_of(source, tmp_path, level)


@pytest.mark.parametrize(
    ("function", "probes"),
    [
        ("int f(struct linked *p) { return p->value; }", 1),
        ("int f(struct plain *p) { return p->value; }", 1),
        ("int f(int *p, long i) { return p[i]; }", 1),
        ("int f(char *p, long i) { return *(int *)(p + i); }", 2),
    ],
)
def test_members_and_elements_need_one_probe(function, probes):
    types = "struct linked { void *next; int key, value; }; struct plain { int key, value; };"
    text = compile_text(types + function)
    assert len(re.findall(r"icmp eq i8 .*, -7", text)) == probes
    assert (" or i64 " not in text) == ("linked" in function)


@levels
def test_global_keeps_its_name_and_line(level, tmp_path):
    source = """namespace outer {
      char table[5]; }
      int main(int n, char **) { char *volatile start = outer::table; return start[4 + n]; }"""
    report = report_of(source, tmp_path, level, language="cpp")
    assert re.search(r"'outer::table' defined in '.*main.cpp:2", report), report


def test_exempt_global_has_no_redzones():
    exempt = '__attribute__((no_sanitize("address")))'
    assert "rezzan_globals" in compile_text("char table[5];")
    assert "rezzan_globals" not in compile_text(f"{exempt} char table[5];")


def test_function_with_checks_claims_no_limited_effects():
    text = compile_text("int get(int **p) { return **p; }")
    group = re.search(r"^define .*@get\(.* (#\d+)", text, re.MULTILINE)[1]
    attributes = re.search(rf"^attributes {group} = (.*)", text, re.MULTILINE)[1]
    assert not re.search(r"memory\(|readonly|argmemonly", attributes)


@levels
def test_variable_keeps_its_name_and_line(level, tmp_path):
    source = """char *volatile kept;
      int main(int n, char **v) {
        char other[3], name[5];
        char *alias = kept = other;
        kept = alias = name;
        return kept[4 + n]; }"""
    assert "'name' (line 3) of main" in report_of(source, tmp_path, level)


def test_only_active_lanes_of_a_masked_store_are_checked():
    source = """void f(int *restrict p, int *restrict c) {
      _Pragma("clang loop vectorize_width(8) interleave_count(1) unroll(disable)")
      for (int i = 0; i < 800; i++) if (c[i]) p[i] = 1; }"""
    text = compile_text(source, "-mavx2", "-Os")
    mask = re.search(r"@llvm.masked.store.*<8 x i1> (%[\w.]+)\)", text)[1]
    assert len(re.findall(rf"extractelement <8 x i1> {mask},", text)) == 8
    assert len(re.findall(r"call .*@__rezzan_link_store4", text)) == 8


def test_bitcode_is_compiled_again_without_a_word(tmp_path):
    text = compile_text("int get(int *p) { return *p; }")
    again = run([BIN / "rezzan-cc", "-S", "-emit-llvm", "-xir", "-", "-o", "-"], input=text)
    assert again.stderr == ""
    assert "asan.module_ctor()" not in again.stdout
    assert again.stdout.count("call preserve_allcc") == 1


def test_linker_adds_the_checks_that_were_left_to_it(tmp_path):
    plugin = BIN.parent / "lib/afl-rewind/rezzan-pass.so"
    front_end = ["-Xclang", "-fsanitize=address", "-mllvm", "-asan-globals=0"]
    source = HERE / "bad/heap_write_1.c"
    command = [CLANG, "-O2", "-flto", f"-fpass-plugin={plugin}", *front_end, "-c", source]
    run([*command, "-o", "main.o"], env={"REZZAN_PASS_FLAGS": AT_LINK}, cwd=tmp_path)
    load = f"-mllvm=-load={plugin}" if LLVM_VERSION < 15 else f"--load-pass-plugin={plugin}"
    legacy = ["-Wl,--lto-legacy-pass-manager"] if LLVM_VERSION < 15 else []
    link = [BIN / "rezzan-cc", "-flto", "-fuse-ld=lld", *legacy, "-Xlinker", load, "main.o"]
    run(link, cwd=tmp_path)
    run(["./a.out", "corrected"], cwd=tmp_path)
    assert "heap-buffer-overflow" in run(["./a.out"], cwd=tmp_path, check=False).stderr


SAMPLE = [
    "bad/global_write_1.c",
    "bad/new_array_cookie_read.cpp",
    "bad/return_local_buffer.c",
    "bad/stack_write_1.c",
    "bad/use_after_scope.c",
    "bad/vla_write_1.c",
    "clean/guarded_read_after_free.c",
    "clean/no_sanitize.c",
    "clean/stack_after_throw.cpp",
]


@pytest.mark.parametrize("name", SAMPLE)
def test_case_gives_valid_code_and_its_verdict(name, tmp_path):
    text = (HERE / name).read_text()
    flags = "".join(re.findall(r"^// flags: (.*)", text, re.MULTILINE)).split()
    compiler = BIN / ("rezzan-cc" if name.endswith(".c") else "rezzan-c++")
    run(
        [compiler, "-O2", "-g", *flags, "-c", "-emit-llvm", HERE / name, "-o", "a.bc"], cwd=tmp_path
    )
    run([f"opt-{LLVM_VERSION}", "-passes=verify", "-disable-output", "a.bc"], cwd=tmp_path)
    run([compiler, "-O2", "-g", *flags, HERE / name], cwd=tmp_path)
    run(["./a.out", "corrected"] if name.startswith("bad") else ["./a.out"], cwd=tmp_path)
    if name.startswith("bad"):
        env = {"REZZAN_OPTIONS": "symbolize=0"}
        report = run(["./a.out"], env=env, cwd=tmp_path, check=False).stderr
        assert f"SUMMARY: ReZZan: {text.split()[1].rstrip(':')} " in report
