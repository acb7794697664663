"""afl-profile on real campaigns that are slow, or useless, each for a known reason."""

import json
import re
import socket

import pytest

from fuzz.live import TARGETS
from support import BIN, run

SOURCE = TARGETS / "troubled.c"


def line_of(text):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def places(scene):
    """The frames in the target's own source."""
    return [(f["function"], f["line"]) for f in scene["stack"] if f["file"] == str(SOURCE)]


@pytest.fixture
def diagnose(start, target):
    """Returns the JSON and the text, once profile_stats has the `expected` values."""

    def diagnose_campaign(trouble, *flags, build=None, env=None, **expected):
        campaign = start([target("troubled", *flags, **build or {}), trouble], env=env)
        campaign.wait_for(**expected or {"runs_rewound": 100}).stop()
        (found,) = json.loads(run([BIN / "afl-profile", "--json", campaign.folder]).stdout)[
            "instances"
        ]
        return found, run([BIN / "afl-profile", campaign.folder]).stdout

    return diagnose_campaign


def test_snapshot_is_shown_with_its_call_and_stack(diagnose):
    found, text = diagnose("none")
    assert (found["snapshot"]["code"], found["snapshot"]["call"]) == ("needs-run", "read(0, ...)")
    assert places(found["snapshot"]) == [
        ("read_input", line_of("return read(STDIN")),
        ("main", line_of("read_input() < 0")),
    ]
    assert "Taken at read(0, ...), the first call that needs the input, in read_input" in text
    assert not found["warnings"]
    order = ["Verdict", "\nCampaign", "\nA run takes", "\nSnapshot", "\nMode changes", "\nRestored"]
    assert sorted(order, key=text.index) == order


@pytest.mark.parametrize(
    ("trouble", "larger", "smaller"),
    [("compute", "target", "calls"), ("chatter", "calls", "target")],
)
def test_time_goes_to_the_part_that_takes_it(diagnose, trouble, larger, smaller):
    # Where computing takes most of a run, a profile may rightly find forks the faster way.
    time = diagnose(trouble, env={"AFL_PROFILE_TIME": "0"}, runs_rewound=400)[0]["time"]
    assert time[larger] > time[smaller] > 0
    assert time["rewind"] > 0


def test_bail_names_its_call_the_caller_and_the_cure(diagnose):
    found, text = diagnose("helper", mode="fork")
    (bail,) = found["bails"]
    assert re.fullmatch(r"clone3?\(CLONE_VM\|CLONE_VFORK\)", bail["call"])
    assert places(bail) == [("run_helper", line_of("system(")), ("main", line_of('"helper"'))]
    assert f"in run_helper at {SOURCE}:" in found["advice"][0]
    assert "helper programs" in found["advice"][0]
    assert text.index("What to do") < text.index("\nCampaign")


def test_bail_in_a_thread_has_that_thread_s_stack(diagnose):
    (bail,) = diagnose("thread", mode="fork")[0]["bails"]
    assert [name for name, _ in places(bail)] == ["run_helper", "help_in_thread"]


def test_thread_without_the_vfs_is_told_of_the_vfs(diagnose):
    (bail,) = diagnose("thread", env={"AFL_PROFILE_NO_VFS": "1"}, mode="fork")[0]["bails"]
    assert "CLONE_THREAD" in bail["call"] and places(bail)[0][0] == "delegate"
    assert "AFL_PROFILE_NO_VFS" in bail["advice"]


def test_early_snapshot_is_traced_through_the_vdso(diagnose):
    found, text = diagnose("clock", env={"AFL_PROFILE_EARLY_SNAPSHOT": "1"})
    assert places(found["snapshot"]) == [("main", line_of("time(NULL)"))]
    assert "Taken at time(" in text


def test_leak_check_of_rezzan_is_rewound_as_the_advice_says(diagnose):
    found, _ = diagnose("none", build={"AFL_USE_REZZAN": "1", "AFL_USE_LSAN": "1"})
    assert (found["mode"], found["bails"]) == ("rewind", [])


def test_address_is_decoded_and_stays_text(diagnose, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as neighbour:
        neighbour.bind("neighbour\x1b[2J")
        found, text = diagnose("neighbour", mode="fork")
    (bail,) = found["bails"]
    assert (bail["code"], bail["call"]) == ("network", 'connect("neighbour\x1b[2J")')
    assert "\x1b" not in text and "AFL_PROFILE_SOCKET" in bail["advice"]


def test_stack_that_cannot_be_read_costs_only_the_stack(diagnose):
    (bail,) = diagnose("lost", mode="fork")[0]["bails"]
    assert bail["call"] == "ioctl(0, 0x7654)"
    assert [name for name, _ in places(bail)] == ["lose_the_stack"]


@pytest.mark.parametrize("flags", [(), ("-s",)])
def test_leak_check_of_asan_is_recognized(diagnose, flags):
    options = {"ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=1"}
    found, text = diagnose("none", *flags, build={"AFL_USE_ASAN": "1"}, env=options, mode="fork")
    assert "detect_leaks=0" in found["advice"][0]
    assert "one thread" not in text


def test_target_that_never_reads_its_input_is_warned_of(diagnose):
    found, text = diagnose("deaf")
    assert "No run has read the input" in found["warnings"][0]
    assert "Taken at the target's exit" in text


@pytest.mark.parametrize("flag", ["-fprofile-instr-generate", "--coverage"])
def test_dropped_counts_are_warned_of(diagnose, flag):
    (warning,) = diagnose("none", flag)[0]["warnings"]
    assert "afl-coverage" in warning


def test_static_target_is_told_to_link_dynamically(diagnose):
    assert "without -static" in diagnose("none", "-static", mode="fork")[0]["advice"][0]
