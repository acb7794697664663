"""The engine's other commands, run from our folder."""

import re
from pathlib import Path

import pytest

from support import BIN, run, write_seeds

EXPORTED = {"AFL_USE_REZZAN": "1", "AFL_PROFILE_TIME": "2", "AFL_ALLOW_TMP": "1"}
TOOLS = ["afl-showmap", "afl-cmin", "afl-cmin.bash", "afl-whatsup", "afl-plot", "afl-ld-lto"]


def test_every_upstream_command_is_there():
    upstream = re.findall(r"^/usr/bin/(.+)", run(["dpkg", "-L", "afl++"]).stdout, re.MULTILINE)
    assert "afl-fuzz" in upstream
    assert [name for name in upstream if not (BIN / name).exists()] == []


@pytest.mark.parametrize("command", TOOLS)
def test_arguments_pass_and_our_variables_do_not(handed_over, command):
    engine = handed_over(command, "-P", "a b", "", env=EXPORTED)
    assert engine["argv"] == ["-P", "a b", ""]
    assert engine["env"].keys() & EXPORTED.keys() == {"AFL_ALLOW_TMP"}


def test_missing_command_says_what_to_install(tmp_path):
    done = run([BIN / "afl-tmin"], env={"AFL_REWIND_ENGINE": str(tmp_path)}, check=False)
    assert done.returncode == 1
    assert "afl-tmin" in done.stderr and "apt-get install afl++" in done.stderr


@pytest.fixture
def tool(target, tmp_path):
    """Runs a command on a ReZZan build, with our variables left exported."""

    def run_tool(command, *arguments):
        program = target("parser", AFL_USE_REZZAN="1")
        done = run([BIN / command, *arguments, "--", program, "@@"], env=EXPORTED, cwd=tmp_path)
        assert "Mistyped" not in done.stdout + done.stderr
        return done

    write_seeds(tmp_path / "in", [b"abc", b"xyz", b"123"])
    return run_tool


def test_showmap(tool, tmp_path):
    tool("afl-showmap", "-i", "in", "-o", "maps")
    maps = [(tmp_path / "maps" / name).read_text() for name in "012"]
    assert maps[0] == maps[1] != maps[2]


@pytest.mark.parametrize("command", ["afl-cmin", "afl-cmin.bash"])
def test_cmin(tool, tmp_path, command):
    tool(command, "-i", "in", "-o", "small")
    kept = sorted(map(Path.read_bytes, (tmp_path / "small").iterdir()))
    assert kept in ([b"123", b"abc"], [b"123", b"xyz"])


def test_tmin(tool, tmp_path):
    (tmp_path / "crash").write_bytes(b"CRASH and more")
    tool("afl-tmin", "-i", "crash", "-o", "small")
    assert (tmp_path / "small").read_bytes() == b"CRASH"


def test_analyze(tool):
    done = tool("afl-analyze", "-i", "in/0")
    assert "Analysis complete" in done.stdout + done.stderr
