"""A build that is set up for ASan gets ReZZan, with the meaning of each of ASan's flags."""

import shlex

import pytest

from cc.compiling import MAIN, PEEK, REZZAN, assert_checked, compile_with
from support import CLANGXX, run

FAULTS = """
#include <stdlib.h>
#include <string.h>
char table[5], *volatile kept;
__attribute__((noinline)) void publish(void) { char local[5] = ""; kept = local; }
__attribute__((noinline)) int peek(char *block) { return block[5]; }
int main(int argc, char **argv) {
  char array[5] = "";
  if (!strcmp(argv[1], "heap")) return table[0] = peek(calloc(5, 1)), 0;
  if (!strcmp(argv[1], "global")) kept = table + 5;
  if (!strcmp(argv[1], "stack")) kept = array + 5;
  if (!strcmp(argv[1], "scope")) { char inner[5] = ""; kept = inner; }
  if (!strcmp(argv[1], "return")) publish();
  return *(volatile char *)kept * 0;
}
"""
DEFAULT = {"heap", "global", "stack", "scope"}
RETURNS = "detect_stack_use_after_return=1"


@pytest.mark.parametrize(
    "recipe",
    [
        "afl-cc -fsanitize=address",
        "afl-clang-lto -fsanitize=undefined,address,pointer-compare -fno-sanitize-recover=all",
        "rezzan-cc -fsanitize=address -fsanitize-address-use-after-scope -shared-libasan -lasan"
        " -fsanitize-address-globals-dead-stripping -fno-sanitize-address-use-odr-indicator",
        "afl-cc -fno-sanitize=address -fsanitize=address",
        "AFL_USE_ASAN=1 afl-cc",
    ],
)
def test_asking_for_asan_gives_rezzan(recipe, tmp_path):
    done = run(["env", *shlex.split(recipe), "-Werror", MAIN, PEEK], env=REZZAN, cwd=tmp_path)
    assert done.stderr == ""
    assert_checked(tmp_path / "a.out")


@pytest.mark.parametrize(
    ("flags", "options", "found"),
    [
        ("", "", DEFAULT),
        ("", RETURNS, DEFAULT | {"return"}),
        ("-fsanitize-address-use-after-return=always", "", DEFAULT | {"return"}),
        ("-fsanitize-address-use-after-return=never", RETURNS, DEFAULT),
        ("-fno-sanitize-address-use-after-scope", "", DEFAULT - {"scope"}),
        ("-mllvm -asan-stack=0", RETURNS, {"heap", "global"}),
        ("-mllvm -asan-globals=0", "", DEFAULT - {"global"}),
        ("-fsanitize=address -fno-sanitize=address", "", set()),
        ("-fsanitize-ignorelist=names", "", {"stack", "scope"}),
        ("-fsanitize-blacklist=files", "", set()),
        ("-fsanitize-ignorelist=files -fno-sanitize-ignorelist", "", DEFAULT),
    ],
)
@pytest.mark.parametrize("compiler", ["afl-cc", "afl-clang-lto"])
def test_flag_chooses_what_is_found(compiler, flags, options, found, tmp_path):
    (tmp_path / "faults.c").write_text(FAULTS)
    (tmp_path / "names").write_text("[address]\nfun:pee*\nglobal:table\n")
    (tmp_path / "files").write_text("src:*faults.c\n")
    done = compile_with(compiler, "-O1", *flags.split(), "faults.c", cwd=tmp_path)
    assert done.stderr == ""
    env = {"ASAN_OPTIONS": f"symbolize=0:{options}"}
    reported = {
        fault
        for fault in DEFAULT | {"return"}
        if "ReZZan" in run(["./a.out", fault], env=env, cwd=tmp_path, check=False).stderr
    }
    assert reported == found


@pytest.mark.parametrize(
    ("flags", "goes_on"),
    [
        ("", False),
        ("-fsanitize-recover=address", True),
        ("-fsanitize-recover=all -fno-sanitize-recover=address", False),
    ],
)
def test_only_a_build_for_recovery_goes_on(flags, goes_on, tmp_path):
    compile_with("afl-cc", *flags.split(), "-xc", "-", input=FAULTS, cwd=tmp_path)
    env = {"ASAN_OPTIONS": "symbolize=0:halt_on_error=0"}
    done = run(["./a.out", "global"], env=env, cwd=tmp_path, check=False)
    assert "global-buffer-overflow" in done.stderr
    assert (done.returncode == 0) == goes_on


@pytest.mark.parametrize(
    ("flags", "env", "check"),
    [
        (["-fsanitize=address,leak"], {}, ""),
        ([], {"AFL_USE_LSAN": "1"}, "__AFL_LEAK_CHECK(); _Exit(0);"),
    ],
)
def test_asking_for_lsan_turns_leak_checks_on(flags, env, check, tmp_path):
    source = f"""#include <stdlib.h>
      void *volatile kept;
      int main(void) {{ for (int i = 0; i < 9; i++) kept = malloc(8); {check} }}"""
    compile_with("afl-cc", *flags, "-xc", "-", input=source, env=env, cwd=tmp_path)
    done = run(["./a.out"], env={"ASAN_OPTIONS": "symbolize=0"}, cwd=tmp_path, check=False)
    assert "detected memory leaks" in done.stderr
    assert done.returncode < 0


def test_flag_without_effect_is_named(tmp_path):
    flag = "-fsanitize-address-field-padding=1"
    assert flag in compile_with("afl-cc", flag, "-c", PEEK, cwd=tmp_path).stderr


def test_libraries_that_asan_brings_are_linked(tmp_path):
    source = "#include <math.h>\nint main(int n, char **v) { return cbrt(n) != 1; }"
    compile_with("afl-cc", "-fsanitize=address", "-xc", "-", input=source, cwd=tmp_path)
    run(["./a.out"], cwd=tmp_path)


@pytest.mark.parametrize("compiler", [[CLANGXX], ["rezzan-c++", "-fno-sanitize=address"]], ids=str)
def test_unchecked_object_may_delete_a_checked_array(compiler, tmp_path):
    cases = MAIN.parents[2] / "sanitizer/clean"
    run([*compiler, "-c", cases / "support/delete_array.cpp"], cwd=tmp_path)
    main = cases / "array_deleted_by_plain_library.cpp"
    compile_with("afl-c++", main, "delete_array.o", cwd=tmp_path)
    run(["./a.out"], cwd=tmp_path)
