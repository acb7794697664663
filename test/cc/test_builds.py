"""Each way of compiling and linking gives a program whose faults are found."""

import shlex
import signal

import pytest

from cc.compiling import MAIN, PEEK, REZZAN, SOURCES, assert_checked, compile_with
from support import BIN, CLANG, LLVM_VERSION, run, write_seeds

COMPILERS = ["afl-clang-fast", "afl-clang-lto", "rezzan-cc"]
LINKERS = ["-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld"]
ENGINE_MODES = [
    "afl-clang-fast",
    "afl-clang-fast -O0",
    "afl-clang-fast --afl-classic",
    "afl-clang-fast --afl-native",
    "afl-clang-lto",
    "afl-clang-lto -O0",
    "AFL_LLVM_INSTRUMENT=CTX afl-cc",
    "AFL_LLVM_INSTRUMENT=NGRAM-4 afl-cc",
    "AFL_LLVM_INSTRUMENT=LTO afl-cc",
    "AFL_CC_COMPILER=LTO afl-cc",
    "AFL_LLVM_CMPLOG=1 afl-clang-fast",
    "AFL_LLVM_CMPLOG=1 afl-clang-lto",
    "AFL_LLVM_LAF_ALL=1 afl-clang-fast",
    "AFL_LLVM_LAF_ALL=1 afl-clang-lto",
    "AFL_USE_UBSAN=1 afl-cc",
]


def build_by(recipe, folder, *arguments, env=REZZAN):
    """Build main.c and peek.c with a recipe of the form `VARIABLE=value... compiler flag...`."""
    run(["env", *shlex.split(recipe), MAIN, PEEK, *arguments], env=env, cwd=folder)
    return folder / "a.out"


@pytest.mark.parametrize(
    "recipe",
    [
        *ENGINE_MODES,
        "afl-clang",
        "afl-c++ -x c",
        "afl-clang-lto++ -xc",
        "rezzan-c++ -xc",
        "AFL_HARDEN=1 afl-cc",
        "AFL_USE_CFISAN=1 afl-clang-lto",
        f"AFL_CC={CLANG} afl-cc",
        "REZZAN_PASS_FLAGS=10 afl-cc",
        "afl-cc -flto -fuse-ld=lld",
        "afl-cc -flto=thin -fuse-ld=lld",
        "afl-cc -flto=thin -fuse-ld=lld -O0",
        "afl-clang-lto -fno-lto",
        "rezzan-cc -O2 -flto",
        "rezzan-cc -O2 -flto=thin -fuse-ld=lld",
        "afl-cc -fuse-ld=gold",
        "afl-cc -no-pie -fno-pie",
        "afl-cc -fvisibility=hidden -ffunction-sections -fdata-sections -Wl,--gc-sections -s",
        "afl-cc -fuse-ld=lld -ffunction-sections -fdata-sections -Wl,--gc-sections,--icf=all",
        "rezzan-cc -save-temps",
        "rezzan-cc -fno-integrated-as",
        "afl-cc -fsanitize=undefined",
        "afl-cc -fno-sanitize=all",
        "afl-cc --coverage",
        "afl-cc -fprofile-instr-generate -fcoverage-mapping",
        "afl-c++ -xc -static-libstdc++ -static-libgcc",
    ],
)
def test_recipe_gives_a_checked_program(recipe, tmp_path):
    assert_checked(build_by(recipe, tmp_path))


@pytest.mark.parametrize("recipe", [mode for mode in ENGINE_MODES if "UBSAN" not in mode])
def test_checks_add_no_edges(recipe, tmp_path):
    # Above -O1, lld merges laf-intel's repeated loads across branches unless they will be checked.
    level = "-O1" if "LAF" in recipe and "lto" in recipe else "-O3"

    def edges(env):
        program = build_by(recipe, tmp_path, level, "-fno-builtin", env=env)
        size = run([program], env={"AFL_DUMP_MAP_SIZE": "1"}, check=False).stdout
        run(["afl-showmap", "-q", "-o", tmp_path / "map", "--", program])
        return size, len((tmp_path / "map").read_text().splitlines())

    assert edges(REZZAN) == edges({})


@pytest.mark.parametrize("compiler", COMPILERS)
def test_lite_mode_reaches_the_pass(compiler, tmp_path):
    """The heap fault stays inside its block's last word, where only the full mode looks."""
    program = build_by(compiler, tmp_path, env={"AFL_USE_REZZAN": "lite"})
    assert "ReZZan" not in run([program, "heap"], check=False).stderr
    assert "heap-use-after-free" in run([program, "libc"], check=False).stderr


@pytest.mark.parametrize("variable", ["AFL_NOOPT", "AFL_PASSTHROUGH"])
def test_noopt_builds_a_plain_program(variable, tmp_path):
    program = build_by(f"{variable}=1 afl-cc", tmp_path)
    assert b"rezzan" not in program.read_bytes()


@pytest.mark.parametrize("compiler", COMPILERS)
def test_separate_steps_cause_no_warning(compiler, tmp_path):
    (tmp_path / "plain.s").write_text('.section .note.GNU-stack,"",@progbits\n')
    (tmp_path / "macros.S").write_text('#include "plain.s"\n')
    steps = [
        ["-E", MAIN, "-o", "main.i"],
        ["-c", "main.i"],
        ["-S", PEEK],
        ["-c", PEEK],
        ["-c", "plain.s", "macros.S"],
        ["-fsyntax-only", PEEK],
        ["-M", PEEK, "-MF", "peek.d"],
        ["main.o", "peek.o", "plain.o", "macros.o"],
    ]
    for step in steps:
        assert compile_with(compiler, "-Wall", "-Werror", *step, cwd=tmp_path).stderr == ""
    assert "rezzan" not in (tmp_path / "peek.d").read_text().replace(str(PEEK), "")
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("form", ["-S -o peek.s", "-S -emit-llvm -o peek.ll"])
def test_checks_survive_a_round_trip_through_text(form, tmp_path):
    compile_with("rezzan-cc", "-O1", PEEK, *form.split(), cwd=tmp_path)
    compile_with("rezzan-cc", "-O1", MAIN, form.split()[-1], cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


def test_rezzan_cc_precompiles_headers(tmp_path):
    (tmp_path / "all.h").write_text("#include <string.h>\n")
    compile_with("rezzan-cc", "-Werror", "all.h", "-o", "all.pch", cwd=tmp_path)
    assert_checked(build_by("rezzan-cc -include-pch all.pch", tmp_path))


@pytest.mark.parametrize("compiler", ["afl-cc", "rezzan-cc"])
@pytest.mark.parametrize("language", ["-x c", "-xc"])
def test_source_on_standard_input(compiler, language, tmp_path):
    compile_with(compiler, MAIN, *language.split(), "-", input=PEEK.read_text(), cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_response_files(compiler, tmp_path):
    (tmp_path / "compile").write_text(f"-Werror -c '{PEEK}'\n-o \"peek object.o\"")
    (tmp_path / "objects").write_text("peek\\ object.o")
    compile_with(compiler, "@compile", cwd=tmp_path)
    compile_with(compiler, "@/dev/stdin", input=f"'{MAIN}' @objects", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_response_file_with_a_byte_order_mark(encoding, tmp_path):
    (tmp_path / "flags").write_text("-shared -fPIC\r\n-o 'é.so'\r\n", encoding=encoding)
    compile_with("afl-cc", "@flags", PEEK, cwd=tmp_path)
    compile_with("afl-cc", MAIN, "./é.so", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


def test_response_file_longer_than_any_command_line(tmp_path):
    folders = "".join(f"-L/{'x' * 200}{number}\n" for number in range(20000))
    (tmp_path / "flags").write_text(f"{folders} -c '{PEEK}' {folders} -o 'a \\\\\"b.o'")
    compile_with("rezzan-cc", "-w", "@flags", cwd=tmp_path)
    assert (tmp_path / 'a \\"b.o').exists()


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,-O1,--no-undefined",
        "-Wl,-no-undefined --no-undefined",
        "-Wl,-z,relro,-z,defs,-z,now",
        "-Wl,-zdefs -z defs",
        "-Wl,-z -Wl,defs -Xlinker -z -Xlinker defs --for-linker=--no-undefined",
        "-Wl,--unresolved-symbols=report-all -Wl,--unresolved-symbols,ignore-in-shared-libs",
        "-Wl,@linker-flags",
    ],
)
def test_library_links_although_undefined_symbols_are_forbidden(flags, tmp_path):
    (tmp_path / "linker-flags").write_text("-z defs")
    build_library(tmp_path, "afl-cc", *flags.split(), "-Wl,-soname,kept")
    assert "[kept]" in run(["readelf", "-d", "libpeek.so"], cwd=tmp_path).stdout


# The engine's LTO mode cannot link its own partial links.
@pytest.mark.parametrize("compiler", ["afl-clang-fast", "rezzan-cc"])
def test_partial_link_and_archive(compiler, tmp_path):
    compile_with(compiler, "-c", MAIN, PEEK, cwd=tmp_path)
    compile_with(compiler, "-r", "peek.o", "-o", "partial.o", cwd=tmp_path)
    run([f"llvm-ar-{LLVM_VERSION}", "rc", "libpeek.a", "main.o", "partial.o"], cwd=tmp_path)
    compile_with(compiler, "-L.", "-lpeek", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


def test_objects_of_the_llvm_and_lto_modes_link_together(tmp_path):
    compile_with("afl-clang-fast", "-c", PEEK, cwd=tmp_path)
    compile_with("afl-clang-lto", MAIN, "peek.o", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


def build_library(folder, compiler, *flags):
    (folder / "exports").write_text("PEEK_1 { global: peek_*; local: *; };")
    compile_with(compiler, "-fPIC", "-shared", PEEK, *flags, "-o", "libpeek.so", cwd=folder)


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        *[("rezzan-cc", f"{linker} -z defs -Wl,--no-undefined") for linker in LINKERS],
        ("afl-cc", "-Wl,-z,defs -Wl,--no-undefined"),
        ("afl-cc", "-Wl,-Bsymbolic,-z,now"),
        ("afl-clang-lto", "-z defs"),
    ],
)
def test_shared_library(compiler, flags, tmp_path):
    build_library(tmp_path, compiler, *flags.split(), "-Wl,--as-needed,--version-script=exports")
    compile_with(compiler, MAIN, "-Wl,--as-needed,-rpath,.", "-L.", "-lpeek", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_dlopened_library(compiler, tmp_path):
    build_library(tmp_path, compiler)
    compile_with(compiler, MAIN, SOURCES / "loader.c", cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize(
    ("script", "flags"),
    [
        ("{ local: *; };", "-Wl,--version-script=hide"),
        ("/* { */ {\n global : main; # local:\n local: * ;};", "-Wl,-E,-version-script,hide,-O1"),
        ("V1 { global: main; local: *; };", "-Xlinker --version-script -Xlinker hide"),
    ],
)
def test_program_whose_version_script_hides_everything(script, flags, linker, tmp_path):
    (tmp_path / "hide").write_text(script)
    build_library(tmp_path, "rezzan-cc")
    compile_with("rezzan-cc", linker, MAIN, SOURCES / "loader.c", *flags.split(), cwd=tmp_path)
    assert_checked(tmp_path / "a.out")
    assert "peek_heap" not in run(["nm", "--dynamic", tmp_path / "a.out"]).stdout


@pytest.mark.parametrize("compiler", COMPILERS)
def test_libfuzzer_harness(compiler, tmp_path):
    compile_with(compiler, "-fsanitize=fuzzer", SOURCES / "harness.c", cwd=tmp_path)
    write_seeds(tmp_path / "in", [b"fine", b"!bad"])
    run(["./a.out", "in/0"], cwd=tmp_path)
    done = run(["./a.out", "in/1"], cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in done.stderr


def test_cmplog_solves_comparisons_with_short_operands(tmp_path):
    """Its hooks read past such operands, which must neither be reported nor make it skip them."""
    compile_with("afl-cc", SOURCES / "keywords.c", env={"AFL_LLVM_CMPLOG": "1"}, cwd=tmp_path)
    write_seeds(tmp_path / "in", [b"0123456789abcdefghijklmnopqrstuv"])
    options = ["-i", "in", "-o", "out", "-c", "0", "-t", "5000", "-V", "60"]
    run([BIN / "afl-fuzz", *options, "./a.out"], env={"AFL_BENCH_UNTIL_CRASH": "1"}, cwd=tmp_path)
    crash = next((tmp_path / "out/default/crashes").glob("id:*"))
    assert crash.read_bytes().startswith(b"rewind")
    with crash.open() as stream:
        assert (
            run(["./a.out"], stdin=stream, cwd=tmp_path, check=False).returncode == -signal.SIGABRT
        )


@pytest.mark.parametrize("compiler", ["rezzan-cc", "rezzan-c++"])
def test_libfuzzer_still_sees_comparisons_and_they_are_still_checked(compiler, tmp_path):
    compile_with(compiler, "-fsanitize=fuzzer", "-xc", SOURCES / "password.c", cwd=tmp_path)
    done = run(["./a.out", "-seed=1", "-runs=2000000"], cwd=tmp_path, check=False)
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in done.stderr
    assert " in memcmp" in done.stderr
    assert next(tmp_path.glob("crash-*")).read_bytes().startswith(b"open sesame!")
