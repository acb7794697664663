"""What the pass emits, and what it leaves alone."""

import re
from pathlib import Path

import pytest

from support import BIN, CLANG, build, run

HERE = Path(__file__).parent
REZZAN = {"AFL_USE_REZZAN": "1"}


def compile_text(source, *flags):
    """The textual output of rezzan-cc for C source."""
    return run([BIN / "rezzan-cc", "-O2", "-S", *flags, "-xc", "-", "-o", "-"], input=source).stdout


@pytest.mark.parametrize(
    ("source", "checks"),
    [
        ("int g[4]; int f(void) { return g[3]; }", 0),
        ("int g[4]; int f(int i) { return g[i]; }", 1),
        ("void f(int *p) { *p += 1; }", 1),
        ("int f(volatile int *p) { return p[0] + p[2] + p[1]; }", 2),
        ("int f(volatile int *p, int c) { *p = 1; return c ? *p : 0; }", 1),
        ("void g(void); int f(int *p) { *p = 1; g(); return *p; }", 2),
    ],
)
def test_drops_only_safe_and_repeated_checks(source, checks):
    calls = re.findall(r"call .*@__rezzan_link_(?:load|store)", compile_text(source, "-emit-llvm"))
    assert len(calls) == checks


@pytest.mark.parametrize(
    ("source", "probes"),
    [
        ("int f(unsigned char *p) { return p[0] + 3 * p[1] + 5 * p[2] + 7 * p[3]; }", 2),
        ("int f(volatile char *p) { return p[0] + p[1] + p[2]; }", 3),
        ("int f(char **p) { return !p[0] + 3 * !p[1] + 5 * !p[2]; }", 3),
        ("extern const int t[256] = {1}; int f(int i) { return t[i & 255]; }", 0),
        ("extern const int t[255] = {1}; int f(int i) { return t[i & 255]; }", 1),
        ("int t[256]; int f(int i) { return t[i & 255]; }", 1),
    ],
)
def test_looks_at_each_word_that_could_be_forbidden_once(source, probes):
    assert len(re.findall(r"icmp eq i8 .*, -7", compile_text(source, "-emit-llvm"))) == probes


def test_merged_check_reports_the_access_that_is_wrong(tmp_path):
    (tmp_path / "main.c").write_text("""#include <stdlib.h>
      __attribute__((noinline)) int get(unsigned char *p) { return p[0]
        + 3 * p[1]
        + 5 * p[2]
        + 7 * p[3]; }
      int main(int n, char **v) { return get(calloc(n + 1, 1)); }""")
    report = run([build(tmp_path / "main.c", tmp_path / "p", env=REZZAN)], check=False).stderr
    assert "READ of size 1" in report
    assert re.search(r"SUMMARY: .*main.c:4:", report)


@pytest.fixture(scope="module", params=["-O1", "-O3"])
def loops(request, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("loops"), HERE / "faulty/loops.c"
    plain = build(source, folder / "plain", request.param)
    return plain, build(source, folder / "checked", request.param, env=REZZAN)


@pytest.mark.parametrize(
    "name", ["upwards", "downwards", "inclusive", "filter", "pixels", "sometimes", "unequal"]
)
def test_loop_without_checks_computes_the_same_and_misses_nothing(loops, name):
    plain, checked = loops
    code = run(["objdump", f"--disassemble={name}", checked]).stdout
    assert "__rezzan_is_valid" in code
    for size in (4, 100, 1000, 4100, 300000):
        arguments = [name, size, size]
        assert run([checked, *arguments]).stdout == run([plain, *arguments]).stdout
        count = size - 1 if name == "unequal" else size + 1
        env = {"REZZAN_OPTIONS": "symbolize=0"}
        report = run([checked, name, size, count], env=env, check=False).stderr
        assert f"0 bytes to the right of {size}-byte region" in report


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("declaration", ["int v", "long v", "char v[9]", "char v[200]"])
def test_frame_grows_no_faster_than_asans(declaration, level, tmp_path):
    steps = f"{{ {declaration}; use(&v); }}" * 40
    (tmp_path / "f.c").write_text(f"void use(void *); void f(void) {{ {steps} }}")

    def frame_bytes(*command):
        never = "-fsanitize-address-use-after-return=never"
        run([*command, level, never, "-fstack-usage", "-c", "f.c"], cwd=tmp_path)
        return int((tmp_path / "f.su").read_text().split("\t")[1])

    longer_edges = 64
    assert frame_bytes(BIN / "rezzan-cc") <= frame_bytes(CLANG, "-fsanitize=address") + longer_edges


def test_globals_keep_their_symbols(tmp_path):
    source = tmp_path / "globals.c"
    source.write_text("char zero[1000]; int set[3] = {1}; const char fixed[5] = {1};")
    listing = run(["nm", "-S", build(source, tmp_path / "globals.o", "-c", env=REZZAN)]).stdout
    symbols = {
        name: (int(size, 16), kind)
        for size, kind, name in re.findall(r"^\w+ (\w+) ([BDR]) (\w+)$", listing, re.MULTILINE)
    }
    assert symbols == {"zero": (1000, "B"), "set": (12, "D"), "fixed": (5, "R")}


@pytest.mark.parametrize("compiler", ["afl-clang-fast", "afl-clang-lto"])
def test_checks_add_no_edges(compiler, tmp_path):
    def map_size(env, *flags):
        program = build(
            HERE / "allocator_model.c", tmp_path / "p", "-O2", *flags, compiler=compiler, env=env
        )
        return int(run([program], env={"AFL_DUMP_MAP_SIZE": "1"}, check=False).stdout)

    stubs = ["__asan_address_is_poisoned", "__asan_region_is_poisoned"]
    flags = [f"-Wl,--defsym={name}=main" for name in stubs]
    # ASan's attribute, which ReZZan keeps, can change what the optimizer leaves.
    assert map_size(REZZAN, *flags) in {map_size({}, *flags), map_size({"AFL_USE_ASAN": "1"})}


def test_harness_input_has_redzones(tmp_path):
    harness = build(
        HERE / "faulty/harness.c", tmp_path / "harness", "-fsanitize=fuzzer", env=REZZAN
    )
    for text, is_reported in [("fine", False), ("!over", True)]:
        (tmp_path / "input").write_text(text)
        done = run([harness, tmp_path / "input"], check=False)
        assert ("0 bytes to the right of 5-byte region" in done.stderr) == is_reported
        assert (done.returncode != 0) == is_reported
        assert ".body" not in done.stderr


def test_modes_mix(tmp_path):
    source, lite = HERE / "clean/support/plugin.c", {"AFL_USE_REZZAN": "lite"}
    other = build(source, tmp_path / "lite.o", "-c", env=lite)
    program = build(HERE / "bad/heap_write_1.c", tmp_path / "mixed", other, env=REZZAN)
    run([program, "corrected"])
    assert "heap-buffer-overflow" in run([program], check=False).stderr


def test_a_missing_runtime_is_named(tmp_path):
    main, plugin = HERE / "clean/shared_library_data.c", HERE / "clean/support/plugin.c"
    checked = build(plugin, tmp_path / "plugin.o", "-c", "-fPIC", env=REZZAN)
    done = run([BIN / "afl-clang-fast", main, checked, "-o", tmp_path / "p"], check=False)
    assert done.returncode != 0
    assert "link_with_AFL_USE_REZZAN" in done.stderr
    library = build(checked, tmp_path / "plugin.so", "-shared", compiler="afl-cc", env=REZZAN)
    done = run([build(main, tmp_path / "p", library)], check=False)
    assert done.returncode == 1
    assert "without its runtime" in done.stderr
