"""`make deps`, against stand-ins for the system's package tools."""

import pytest

from support import ROOT, environment, run

STAND_INS = {
    "id": 'echo "$FAKE_UID"',
    "sudo": 'echo sudo >> "$STATE/log"; exec "$@"',
    "dpkg-query": """
        for package; do :; done
        case " $MISSING " in *" $package "*) [ -e "$STATE/done" ] || exit 1;; esac
        echo installed""",
    "apt-get": """
        echo "apt-get $*" >> "$STATE/log"
        if [ "$1" = install ]; then [ -z "$APT_FAILS" ] && sleep 0.2 && touch "$STATE/done"; fi""",
}

# A goal that looks for the packages as soon as make reads it, as a call of llvm-config might.
LATER_GOAL = """
SEEN := $(shell test -e "$$STATE/done" && echo present || echo absent)
later: ; @echo "packages are $(SEEN)"
"""


@pytest.fixture
def make(tmp_path):
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "later.mk").write_text(LATER_GOAL)
    (tmp_path / "log").touch()

    def invoke(*arguments, **settings):
        defaults = {"FAKE_UID": "0", "MISSING": "flex lld-14", "STATE": str(tmp_path)}
        env = defaults | {"PATH": f"{tmp_path}:{environment()['PATH']}"} | settings
        files = ["-f", "GNUmakefile", "-f", tmp_path / "later.mk", f"BUILD={tmp_path}/build"]
        done = run(["make", *files, *arguments], cwd=ROOT, env=env, check=False)
        return done, (tmp_path / "log").read_text().splitlines()

    return invoke


def test_installs_only_what_is_missing_and_says_so(make):
    done, log = make("deps")
    assert done.returncode == 0
    assert "installing with apt-get: lld-14 flex" in done.stdout
    assert log == ["apt-get update", "apt-get install --yes --no-install-recommends lld-14 flex"]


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
