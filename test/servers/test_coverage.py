"""afl-coverage with a peer."""

import json
import re
from pathlib import Path

import pytest

from servers.peers import CRASH, DELIMITER, SEED, SOURCES
from support import BIN, CLANG, ROOT, build, run
from triage.folders import fill

FLAGS = ["-D_GNU_SOURCE", f"-I{ROOT / 'test/rewind/cases'}"]
FLAGS += ["-fprofile-instr-generate", "-fcoverage-mapping"]
CONTINUOUS = ["-mllvm", "-runtime-counter-relocation"]


def coverage(work, *command):
    (work / "out/default").mkdir(parents=True)
    (work / "out/default/cmdline").write_text("./gone\n")
    fill(work / "out/default/queue", [SEED, CRASH, b"who" + DELIMITER + b"else", b"Hi"])
    words = [BIN / "afl-coverage", "--json", "-j2", "-t", "30", work / "out", "--", *command]
    return run(words, env={"AFL_PROFILE_SOCKET": "tcp:80"}, check=False)


def count_of(done, words):
    """How often the line of serve.h that has these words has run."""
    assert done.returncode == 0, done.stderr
    lines = (SOURCES / "serve.h").read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if words in line]
    record = Path(json.loads(done.stdout)["lcov"]).read_text().partition("serve.h\n")[2]
    return int(re.search(rf"^DA:{number},(\d+)", record, re.M)[1])


@pytest.mark.parametrize(
    "name", ["accept_loop", "process_for_each_client", "daemon_on_both_stacks"]
)
def test_counts_each_message_of_a_server_that_never_exits(tmp_path, name):
    source, env = SOURCES / f"{name}.c", {"AFL_USE_REZZAN": "1"}
    done = coverage(tmp_path, build(source, tmp_path / name, *FLAGS, *CONTINUOUS, env=env), "80")
    assert (count_of(done, "++*messages"), count_of(done, "name = malloc")) == (7, 4)
    assert json.loads(done.stdout)["crashed"] == 1


def test_a_run_that_bails_counts_up_to_there(tmp_path):
    source = SOURCES / "daemon_lives_with_refusals.c"
    program = build(source, tmp_path / "daemon", "-pthread", *FLAGS, *CONTINUOUS)
    done = coverage(tmp_path, program, "80", "smaps")
    assert (count_of(done, "int fd = socket"), count_of(done, "++*messages")) == (4, 0)


@pytest.mark.parametrize(("compiler", "flags"), [(CLANG, CONTINUOUS), (BIN / "afl-cc", [])])
def test_another_build_is_told_what_it_lacks(tmp_path, compiler, flags):
    run([compiler, *FLAGS, *flags, SOURCES / "accept_loop.c", "-o", tmp_path / "server"])
    done = coverage(tmp_path, tmp_path / "server", "80")
    assert done.returncode == 1 and "CC=afl-cc" in done.stderr and CONTINUOUS[1] in done.stderr
