"""What ReZZan cannot do stops with one line that says why, and builds nothing."""

import pytest

from cc.compiling import MAIN, PEEK, assert_checked, compile_with, write_script
from support import CLANG, LLVM_VERSION, run


def assert_refused(folder, compiler, *flags, env=None, cause):
    done = compile_with(compiler, MAIN, PEEK, *flags, env=env, cwd=folder, check=False)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"{compiler}: error: ")
    assert cause in line
    assert not (folder / "a.out").exists()


@pytest.mark.parametrize("compiler", ["afl-cc", "rezzan-cc"])
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-fsanitize=kernel-address", "-fsanitize=kernel-address"),
        ("-fsanitize=fuzzer,memory", "-fsanitize=memory"),
        ("-fsanitize=thread -fno-sanitize=address", "-fsanitize=thread"),
        ("-fsanitize-address-use-after-return=soon", "'soon'"),
        ("-fsanitize-ignorelist=nowhere.txt", "nowhere.txt"),
        ("-m32", "-m32"),
        ("-mx32 -c", "-mx32"),
        ("-target i686-linux-gnu", "i686"),
        ("--target=x86_64-linux-musl", "musl"),
        ("-static", "-static"),
        ("-static-pie", "-static-pie"),
        ("-flegacy-pass-manager", "-flegacy-pass-manager"),
        ("-Xclang -disable-llvm-passes", "-disable-llvm-passes"),
        ("-o", "'-o' is missing"),
    ],
)
def test_flag_is_refused(compiler, flags, cause, tmp_path):
    assert_refused(tmp_path, compiler, *flags.split(), cause=cause)


def test_flag_in_a_nested_response_file_is_refused(tmp_path):
    (tmp_path / "outer").write_text("-O1 @outer\n'@in ner'")
    (tmp_path / "in ner").write_text('-fsanitize="mem"\\ory')
    assert_refused(tmp_path, "afl-cc", "@outer", cause="-fsanitize=memory")


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("AFL_USE_MSAN", "1"),
        ("AFL_USE_TSAN", "1"),
        ("AFL_USE_TSAN", "0"),
        ("AFL_CC_COMPILER", "GCC"),
        ("AFL_LLVM_INSTRUMENT", "gcc"),
        ("AFL_LLVM_INSTRUMENT", "CLANG"),
        ("AFL_CC", "gcc"),
        ("AFL_CC", "no-such-compiler"),
    ],
)
def test_variable_is_refused(variable, value, tmp_path):
    assert_refused(tmp_path, "afl-cc", env={variable: value}, cause=variable)


@pytest.mark.parametrize("name", ["afl-gcc", "afl-g++", "afl-gcc-fast", "afl-g++-fast"])
def test_gcc_name_is_refused(name, tmp_path):
    assert_refused(tmp_path, name, cause=f"{name} selects")


def test_gcc_argument_is_refused(tmp_path):
    assert_refused(tmp_path, "afl-clang-fast", "--afl-gcc_plugin", cause="--afl-gcc_plugin")


def test_another_release_of_clang_is_refused(tmp_path):
    other = write_script(tmp_path / "clang++", "echo clang version 99.0.1")
    assert_refused(tmp_path, "afl-c++", env={"AFL_CXX": str(other)}, cause="AFL_CXX")


@pytest.mark.parametrize(
    "flags",
    [
        "-fsanitize=address -fno-sanitize=all",
        "-m32 -m64",
        pytest.param(
            "-flegacy-pass-manager -fno-legacy-pass-manager",
            marks=pytest.mark.skipif(LLVM_VERSION > 14, reason="later clangs know neither"),
        ),
        "-I -static -MT -mx32 -MD",
    ],
)
def test_flag_that_is_taken_back_or_only_a_value_is_accepted(flags, tmp_path):
    compile_with("afl-cc", MAIN, PEEK, *flags.split(), cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


def test_wrapper_around_the_right_clang_is_accepted(tmp_path):
    wrapper = write_script(tmp_path / "wrapper", f'exec {CLANG} "$@"')
    compile_with("afl-cc", MAIN, PEEK, env={"AFL_CC": str(wrapper)}, cwd=tmp_path)
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize("link", [[], ["-shared"], ["-Wl,--gc-sections"]], ids=str)
@pytest.mark.parametrize("compiler", ["afl-clang-fast", "afl-clang-lto"])
def test_checked_objects_do_not_link_without_rezzan(compiler, link, tmp_path):
    compile_with(compiler, "-c", "-fPIC", MAIN, PEEK, cwd=tmp_path)
    done = run([compiler, *link, "main.o", "peek.o"], cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "AFL_USE_REZZAN" in done.stderr


def test_objects_that_await_their_checks_link_only_in_lto_mode(tmp_path):
    compile_with("afl-clang-lto", "-c", MAIN, PEEK, cwd=tmp_path)
    flags = ["-flto", "-fuse-ld=lld", "main.o", "peek.o"]
    done = compile_with("afl-clang-fast", *flags, cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "afl_clang_lto" in done.stderr
