"""Unmodified servers and clients, each with the planted bug of faulty/serve.h."""

import re

import pytest

from servers.peers import CRASH, REPORT, SEED, SOURCES, run_input
from support import BIN, fuzz, run

HEADERS = {
    source.stem: header
    for source in sorted(SOURCES.glob("*.c"))
    if "socket" in (header := dict(re.findall(r"^// ([a-z]+): (.*)", source.read_text(), re.M)))
}
FUZZED_ALWAYS = ("process_after_the_first_datagram", "thread_for_each_client")
LONG = pytest.mark.long


def prepare(program, name, work):
    header = HEADERS[name]
    place = work / "control" if header["socket"] == "unix" else 80
    return [program(name, *header.get("flags", "").split()), place], f"{header['socket']}:{place}"


@pytest.mark.parametrize("name", HEADERS)
def test_only_the_right_dialogue_reaches_the_bug(program, tmp_path, name):
    command, setting = prepare(program, name, tmp_path)
    calm = run_input(tmp_path, SEED, command, setting)
    assert calm.returncode == 0, calm.stderr
    assert re.findall("^-> (\\w+)", calm.stdout, re.M) == ["Hello", "more"]
    assert REPORT in run_input(tmp_path, CRASH, command, setting).stderr


def test_a_rewind_gives_back_what_a_fork_has_taken(program, tmp_path):
    command, setting = prepare(program, "child_loses_advised_memory", tmp_path)
    env = {"AFL_PROFILE_SOCKET": setting, "AFL_PROFILE_TIME": "0"}
    options = ["-t", "5000", "-E", "200"]
    campaign = fuzz(tmp_path, command, seeds=[SEED], options=options, seconds=60, env=env)
    assert int(campaign.ours["runs_rewound"]) > 2 * int(campaign.ours["workers_started"])
    for key in "audit_mismatches", "crashes_unconfirmed", "runs_set_aside":
        assert campaign.ours[key] == "0"


@pytest.mark.parametrize(
    "name", [name if name in FUZZED_ALWAYS else pytest.param(name, marks=LONG) for name in HEADERS]
)
def test_a_campaign_finds_the_bug(program, tmp_path, name):
    command, setting = prepare(program, name, tmp_path)
    env = {"AFL_PROFILE_SOCKET": setting, "AFL_BENCH_UNTIL_CRASH": "1", "AFL_PROFILE_TIME": "0"}
    options = ["-t", "5000", "-G", "64"]
    campaign = fuzz(tmp_path, command, seeds=[SEED], options=options, seconds=60, env=env)
    assert campaign.engine["stability"] == "100.00%"
    assert campaign.engine["saved_hangs"] == "0"
    for key in "audit_mismatches", "crashes_unconfirmed", "runs_set_aside":
        assert campaign.ours[key] == "0"
    assert REPORT in run([BIN / "afl-run", campaign.inputs("crashes")[0]], check=False).stderr
    assert REPORT in run([BIN / "rezzan-triage", tmp_path / "out"]).stdout
