"""`make deps` and the choice of LLVM, against stand-ins for the package tools and the engine."""

import shutil

import pytest

from support import BIN, LLVM_VERSION, ROOT, environment, run

STAND_INS = {
    "id": 'echo "$FAKE_UID"',
    "sudo": 'echo sudo >> "$STATE/log"; exec "$@"',
    "dpkg-query": """
        for package; do :; done
        case " $MISSING " in *" $package "*) grep -qsxF "$package" "$STATE/done" || exit 1;; esac
        echo installed""",
    "apt-get": """
        echo "apt-get $*" >> "$STATE/log"
        [ "$1" = install ] || exit 0
        [ -z "$APT_FAILS" ] || exit 100
        sleep 0.2 && printf '%s\\n' "$@" >> "$STATE/done"
        if [ "$4" = afl++ ]; then chmod +x "$STATE/afl-cc"; fi""",
    "afl-cc": "echo 'afl-cc LLVM version 77 using the binary path' >&2; exit 1",
}
INSTALL = "apt-get install --yes --no-install-recommends"

# A goal that looks for the packages as soon as make reads it, as a call of llvm-config might.
LATER_GOAL = """
SEEN := $(shell test -e "$$STATE/done" && echo present || echo absent)
later: ; @echo "packages are $(SEEN) for $(CC)"
"""


@pytest.fixture
def make(tmp_path):
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "later.mk").write_text(LATER_GOAL)
    (tmp_path / "log").touch()

    def invoke(*arguments, **settings):
        defaults = {"FAKE_UID": "0", "MISSING": "flex lld-77", "STATE": str(tmp_path)}
        env = defaults | {"PATH": f"{tmp_path}:{environment()['PATH']}"} | settings
        files = ["-f", "GNUmakefile", "-f", tmp_path / "later.mk", f"BUILD={tmp_path}/build"]
        done = run(["make", *files, *arguments], cwd=ROOT, env=env, check=False)
        return done, (tmp_path / "log").read_text().splitlines()

    return invoke


def test_installs_only_what_is_missing_and_says_so(make):
    done, log = make("deps")
    assert done.returncode == 0
    assert "installing with apt-get: lld-77 flex" in done.stdout
    assert log == ["apt-get update", f"{INSTALL} lld-77 flex"]


def test_installs_the_engine_first_and_then_its_llvm(make, tmp_path):
    (tmp_path / "afl-cc").chmod(0o644)
    done, log = make("deps", "later", MISSING="afl++ lld-77", AFL_REWIND_ENGINE=str(tmp_path))
    assert log == ["apt-get update", f"{INSTALL} afl++", f"{INSTALL} lld-77"]
    assert "packages are present for clang-77" in done.stdout


def test_a_chosen_llvm_wins(make):
    done, log = make("deps", "later", "LLVM_VERSION=78", MISSING="lld-77 lld-78")
    assert log[1:] == [f"{INSTALL} lld-78"]
    assert "for clang-78" in done.stdout


def test_our_own_compiler_is_not_taken_for_the_engine(make, tmp_path):
    done, _ = make("later", PATH=f"{BIN}:{tmp_path}:/usr/bin:/bin")
    assert "for clang-77" in done.stdout


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "clang-77 is not installed"), ({"AFL_REWIND_ENGINE": "/absent"}, "no AFL++")],
)
def test_building_names_what_is_missing(make, settings, message):
    done, _ = make("all", **settings)
    assert done.returncode != 0
    assert message in done.stderr and "make deps" in done.stderr


def test_another_llvm_compiles_everything_anew(make, tmp_path):
    (tmp_path / "clang-77").symlink_to(shutil.which(f"clang-{LLVM_VERSION}"))
    goal = tmp_path / "build/obj/src/common/alloc.c.o"
    outputs = [make(goal, f"LLVM_VERSION={llvm}")[0].stdout for llvm in (LLVM_VERSION, 77, 77)]
    assert [" -c " in output for output in outputs] == [True, True, False]


def test_lists_the_packages_where_there_is_no_apt(make, tmp_path):
    (tmp_path / "apt-get").unlink()
    for tool in ("make", "sed", "grep", "env", "dirname", "nproc"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    done, _ = make("deps", PATH=str(tmp_path))
    assert done.returncode != 0
    assert {"afl++", "llvm-77-dev", "libzydis-dev"} <= set(done.stderr.split())


def test_services_are_installed_only_for_the_long_tests(make):
    assert make("deps", MISSING="slurmd")[1] == []
    _, log = make("deps", "test-long", "--old-file=test-long", MISSING="slurmd")
    assert log[1:] == [f"{INSTALL} slurmd"]


def test_uses_sudo_when_not_root(make):
    done, log = make("deps", FAKE_UID="1000")
    assert "sudo apt-get" in done.stdout
    assert log[::2] == ["sudo", "sudo"]


def test_does_nothing_when_all_is_installed(make):
    done, log = make("deps", MISSING="")
    assert (done.returncode, log) == (0, [])
    assert done.stdout.count("already installed") == 1


@pytest.mark.parametrize("goals", [["deps", "later"], ["-j4", "later", "deps"]])
def test_other_goals_see_the_packages(make, goals):
    done, _ = make(*goals)
    assert "packages are present" in done.stdout


def test_failed_installation_stops_the_other_goals(make):
    done, _ = make("-j4", "deps", "later", APT_FAILS="1")
    assert done.returncode != 0
    assert "packages are" not in done.stdout


@pytest.mark.parametrize("arguments", [["later"], ["-n", "deps"]])
def test_nothing_is_installed_unasked(make, arguments):
    done, log = make(*arguments)
    assert (done.returncode, log) == (0, [])


def test_makefiles_can_be_read_before_llvm_is_installed(make):
    done, _ = make("deps", "LLVM_CONFIG=absent-llvm-config")
    assert done.returncode == 0
    assert "absent-llvm-config" not in done.stderr
