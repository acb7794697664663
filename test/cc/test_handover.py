"""afl-cc finds the engine, and without our settings adds nothing to it."""

import shutil

import pytest

from cc.compiling import ENGINE, MAIN, PEEK, STOCK_PATH, assert_checked, compile_with, write_script
from support import BIN, LIB, run

C_NAMES = ["afl-cc", "afl-clang", "afl-clang-fast", "afl-clang-lto", "afl-lto", "afl-gcc"]
CXX_NAMES = [
    "afl-c++",
    "afl-clang++",
    "afl-clang-fast++",
    "afl-clang-lto++",
    "afl-lto++",
    "afl-g++",
]
GCC_PLUGIN_NAMES = ["afl-gcc-fast", "afl-g++-fast"]
ALL_SETTINGS = {
    "AFL_USE_REZZAN": "0",
    "AFL_PROFILE_TIME": "2.5",
    "AFL_PROFILE_STABILITY": "90",
    "AFL_PROFILE_NO_VFS": "1",
    "AFL_REWIND_ENGINE": str(ENGINE),
}


def fake_engine(folder, body):
    return {"AFL_REWIND_ENGINE": str(write_script(folder / "afl-cc", body).parent)}


@pytest.mark.parametrize("name", C_NAMES + CXX_NAMES + GCC_PLUGIN_NAMES)
def test_each_name_gives_the_compiler_what_the_engine_gives_it(name, tmp_path):
    echo = str(write_script(tmp_path / "echo", 'printf "%s\\n" "$@"'))
    arguments = ["-###", "-c", "-DWORDS=a b", "", PEEK, "-o", "peek.o"]
    env = {"AFL_CC": echo, "AFL_CXX": echo}
    ours = run([name, *arguments], env=env, cwd=tmp_path, check=False)
    stock = run([name, *arguments], env=env | {"PATH": STOCK_PATH}, cwd=tmp_path, check=False)
    # Later engines have dropped afl-gcc, and say so.
    assert "WORDS=a b" in stock.stdout + stock.stderr or "are obsolete" in stock.stderr
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        stock.returncode,
        stock.stdout,
        stock.stderr,
    )


@pytest.mark.parametrize("name", ["afl-cc", "afl-clang", "afl-clang-lto"])
def test_output_is_byte_identical(name, tmp_path):
    run([name, MAIN, PEEK, "-o", tmp_path / "ours"], env={"AFL_USE_REZZAN": ""})
    run([name, MAIN, PEEK, "-o", tmp_path / "stock"], env={"PATH": STOCK_PATH})
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "stock").read_bytes()


@pytest.mark.parametrize("query", ["--version", "-v", "-dumpmachine", "-print-search-dirs", "-h"])
def test_queries_get_the_engines_answer(query):
    ours = run(["afl-cc", query], env={"AFL_USE_REZZAN": "1"}, check=False)
    stock = run(["afl-cc", query], env={"PATH": STOCK_PATH}, check=False)
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        stock.returncode,
        stock.stdout,
        stock.stderr,
    )


def test_other_copies_of_ours_on_path_are_passed_over(tmp_path):
    for folder in ("copy", "stripped", "link"):
        (tmp_path / folder).mkdir()
    shutil.copy(BIN / "afl-cc", tmp_path / "copy")
    run(["strip", BIN / "afl-cc", "-o", tmp_path / "stripped/afl-cc"])
    (tmp_path / "link/afl-cc").symlink_to(BIN / "afl-cc")
    write_script(tmp_path / "engine/afl-cc", "echo engine")
    path = "link:copy:missing::stripped:engine"
    assert run([BIN / "afl-cc"], env={"PATH": path}, cwd=tmp_path, timeout=20).stdout == "engine\n"


def test_engine_is_found_when_it_is_not_on_path():
    assert "clang" in run([BIN / "afl-cc", "--version"], env={"PATH": str(BIN)}).stdout


def test_link_under_a_foreign_name_works_from_a_moved_tree(tmp_path):
    tree = tmp_path / "où, ça va"
    shutil.copytree(BIN, tree / "bin", symlinks=True)
    shutil.copytree(LIB, tree / "lib/afl-rewind", symlinks=True)
    (tmp_path / "cc").symlink_to(tree / "bin/afl-cc")
    compile_with(tmp_path / "cc", MAIN, PEEK, "-o", tmp_path / "program")
    assert_checked(tmp_path / "program")


@pytest.mark.parametrize("folder", [BIN, LIB], ids=["ours", "none"])
def test_missing_engine_is_explained(folder):
    done = run(["afl-cc", "--version"], env={"AFL_REWIND_ENGINE": str(folder)}, check=False)
    assert done.returncode == 1
    assert "holds no afl-cc" in done.stderr
    assert "apt-get install afl++" in done.stderr


def test_choice_of_engine_reaches_the_commands_that_it_runs(tmp_path):
    write_script(tmp_path / "engine/afl-clang", "cd / && exec afl-cc")
    write_script(tmp_path / "engine/afl-cc", "echo chosen")
    assert (
        run(["afl-clang"], env={"AFL_REWIND_ENGINE": "engine"}, cwd=tmp_path).stdout == "chosen\n"
    )


def test_engine_sees_none_of_our_variables(tmp_path):
    seen = run(["afl-cc"], env=ALL_SETTINGS | fake_engine(tmp_path, "env")).stdout.splitlines()
    names = {line.split("=")[0] for line in seen}
    assert "AFL_QUIET" in names
    assert names.isdisjoint(ALL_SETTINGS)


@pytest.mark.parametrize("mode", ["0", "1", "lite"])
def test_our_variables_cause_no_warning(mode, tmp_path):
    env = ALL_SETTINGS | {"AFL_USE_REZZAN": mode}
    done = run(["afl-clang", "-c", PEEK], env=env, cwd=tmp_path)
    assert done.stdout + done.stderr == ""


@pytest.mark.parametrize(
    ("variable", "value", "accepted"),
    [
        ("AFL_USE_REZZAN", "yes", "lite"),
        ("AFL_PROFILE_TIME", "-1", "seconds"),
        ("AFL_PROFILE_TIME", "5s", "seconds"),
        ("AFL_PROFILE_TIME", ".", "seconds"),
        ("AFL_PROFILE_TIME", "nan", "seconds"),
        ("AFL_PROFILE_STABILITY", "101", "0 to 100"),
        ("AFL_PROFILE_NO_VFS", "2", "1 (on)"),
        ("AFL_REWIND_ENGINE", "/dev/null", "folder"),
    ],
)
def test_bad_value_is_refused_with_the_accepted_ones(variable, value, accepted):
    done = run(["afl-cc", "--version"], env={variable: value}, check=False)
    assert done.returncode == 1
    assert f"'{value}' for {variable}" in done.stderr
    assert accepted in done.stderr


@pytest.mark.parametrize(
    ("banner", "advice"),
    [("afl-cc LLVM version 99 using", "LLVM_VERSION=99"), ("GCC only", "needs the LLVM mode")],
)
def test_engine_with_another_llvm_is_explained(banner, advice, tmp_path):
    env = fake_engine(tmp_path, f"echo {banner}")
    done = compile_with("afl-cc", "-c", PEEK, env=env, check=False)
    assert done.returncode == 1
    assert advice in done.stderr
    assert run(["afl-cc", "-c", PEEK], env=env).stdout == f"{banner}\n"
