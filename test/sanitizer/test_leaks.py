"""The leak check: its report, its suppressions, and which input it blames under the fuzzer."""

import re
import signal
from pathlib import Path

import pytest

from support import BIN, build, fuzz, run

FAULTY = Path(__file__).parent / "faulty"
LEAKS = {"AFL_USE_REZZAN": "1", "AFL_USE_LSAN": "1"}


@pytest.fixture(scope="module")
def leaks(tmp_path_factory):
    output = tmp_path_factory.mktemp("leaks") / "leaks"
    return build(FAULTY / "leaks.c", output, "-O1", "-fno-inline", env=LEAKS)


def check(program, name, options="symbolize=0"):
    return run([program, name], env={"LSAN_OPTIONS": options}, check=False)


def test_report(leaks):
    done = check(leaks, "list", "")
    assert done.returncode == -signal.SIGABRT
    assert "ERROR: LeakSanitizer: detected memory leaks" in done.stderr
    group = r"(\w+) leak of (\d+) byte\(s\) in 1 object\(s\).*\n.* in malloc .*\n.* in (\w+)"
    assert re.findall(group, done.stderr) == [
        ("Direct", "1048576", "lose_large"),
        *[("Direct", "100", "lose_list")] * 2,
        *[("Indirect", "20", "lose_list")] * 2,
    ]
    assert done.stderr.endswith("SUMMARY: ReZZan: 1048816 byte(s) leaked in 5 allocation(s).\n")


@pytest.mark.parametrize("name", ["none", "disabled", "region", "threads"])
def test_kept_blocks_are_no_leaks(leaks, name):
    done = check(leaks, name)
    assert (done.returncode, done.stderr) == (0, "")


def test_leak_of_a_waiting_thread(leaks):
    assert "1048576 byte(s) leaked in 1 allocation" in check(leaks, "thread_loses").stderr


def test_leak_just_before_exit(leaks):
    assert "7 byte(s) leaked in 1 allocation" in check(leaks, "exit").stderr


def test_options(leaks):
    assert check(leaks, "list", "detect_leaks=0").returncode == 0
    assert check(leaks, "list", "exitcode=23:symbolize=0").returncode == 23
    assert "30 byte(s) leaked" in check(leaks, "region", "use_root_regions=0:symbolize=0").stderr
    done = check(leaks, "asks", "leak_check_at_exit=0:symbolize=0")
    assert (done.returncode, done.stdout) == (0, "0 1\n")


@pytest.mark.parametrize(
    ("rules", "left"),
    [
        ("\ufeff# Known.\r\n\r\n  leak:^lose_l*t$ \r\n", "1048576 byte(s) leaked"),
        ("leak:lose_large\nleak:^ose_list", "240 byte(s) leaked"),
        ("leak:faulty/leaks.c", None),
        ("leak:/leaks$", None),
    ],
)
def test_suppressions(leaks, tmp_path, rules, left):
    (tmp_path / "rules").write_text(rules)
    done = check(leaks, "list", f"suppressions={tmp_path}/rules:symbolize=0:malloc_context_size=0")
    assert "Suppressions used:" in done.stderr
    assert left in done.stderr if left else done.returncode == 0


@pytest.mark.parametrize("kind", ["-fsanitize=fuzzer", "-DLOOP", "-DDEFERRED", "-DPLAIN"])
def test_only_the_input_that_leaks_is_saved(tmp_path, kind):
    target = build(FAULTY / "leaky_harness.c", tmp_path / "target", "-O0", kind, env=LEAKS)
    until_crash = {"AFL_BENCH_UNTIL_CRASH": "1"}
    campaign = fuzz(tmp_path, [target], seeds=[b"M"], seconds=60, env=until_crash)
    assert {crash.read_bytes()[:1] for crash in campaign.inputs("crashes")} == {b"L"}
    assert campaign.inputs("crashes_unconfirmed") == []


@pytest.mark.parametrize("kind", ["-fsanitize=fuzzer", "-DLOOP", "-DDEFERRED"])
def test_overwriting_the_only_pointer_to_a_block_from_set_up(tmp_path, kind):
    target = build(FAULTY / "overwriting_harness.c", tmp_path / "target", "-O0", kind, env=LEAKS)

    def crashes(data):
        (tmp_path / "inputs").mkdir(exist_ok=True)
        (tmp_path / "inputs/only").write_text(data)
        folders = ["-i", tmp_path / "inputs", "-o", tmp_path / f"maps-{data}"]
        done = run([BIN / "afl-showmap", *folders, "--", target], check=False)
        return "killed by signal 6" in done.stdout + done.stderr

    assert [data for data in "ghamfx" if crashes(data)] == ["g", "h"]


def test_suppressed_leak_keeps_runs_rewound(tmp_path):
    target = build(FAULTY / "leaky_harness.c", tmp_path / "target", "-O0", "-DPLAIN", env=LEAKS)
    (tmp_path / "rules").write_text("leak:LLVMFuzzerTestOneInput")
    options = {"LSAN_OPTIONS": f"symbolize=0:suppressions={tmp_path}/rules"}
    campaign = fuzz(tmp_path, [target], seeds=[b"L" * 30], seconds=4, env=options)
    assert campaign.inputs("crashes") == []
    assert int(campaign.ours["runs_rewound"]) > 10 * int(campaign.ours["runs_forked"])
