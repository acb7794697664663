"""Threads are rewound with stable coverage, and their races are found and repeated.

The programs in threads/ abort if they see what no schedule of a fresh process would show. Their
headers are those of test_cases.py. `// stability: rewound` says that only rewound runs are stable.
"""

import os
import random
import re
import signal

import pytest

from fuzz.live import LiveCampaign
from rewind.replaying import HERE
from support import LIB, build, run

CASES = sorted((HERE / "threads").glob("*.c*"))
INPUTS = [bytes([first]) + b"tail" * first for first in range(8)]


@pytest.mark.parametrize(
    "sanitizer", [pytest.param("0", marks=pytest.mark.long), "1"], ids=["plain", "rezzan"]
)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_threaded_program_is_rewound_and_stable(case, sanitizer, replay, tmp_path):
    header = dict(re.findall(r"^// (\w+): (.*)", case.read_text(), re.MULTILINE))
    if "user" in header and os.geteuid() != 0:
        pytest.skip("needs root")
    flags = header.get("flags", "").split()
    program = build(case, tmp_path / "case", *flags, env={"AFL_USE_REZZAN": sanitizer})
    with replay([program] if header.get("input") == "stdin" else [program, "@@"]) as server:
        results = server.run_all(INPUTS * 3)
    last = results[-1]
    assert all(result.status & 0x7F in (0, 0x7F) and not result.timed_out for result in results)
    assert (last.forked, last.unconfirmed, last.mismatches, last.by_draws) == (0, 0, 0, 0), last
    assert not list((tmp_path / "cwd").iterdir())
    assert not list((tmp_path / "out").glob("hangs/*"))
    if header.get("stability") != "any":
        behaviours = [result.behaviour for result in results]
        assert behaviours == behaviours[: len(INPUTS)] * 3


@pytest.mark.parametrize("name", ["constructor_thread_serves_main", "harness_pool_outlives*"])
def test_plain_runs_keep_a_thread_older_than_the_fork_server(name, replay, tmp_path):
    (case,) = (HERE / "threads").glob(f"{name}.c")
    program = build(case, tmp_path / "case", "-pthread")
    with replay([program] if "harness" in name else [program, "@@"], mode="fork") as server:
        even, odd = server.run_all([b"\2", b"\1"])
    assert odd.forked == 2 and even.map != odd.map
    assert all(result.status & 0x7F in (0, 0x7F) and not result.timed_out for result in (even, odd))


@pytest.fixture(scope="module")
def races(tmp_path_factory):
    program = tmp_path_factory.mktemp("races") / "races"
    return build(HERE / "faulty/races.c", program, "-pthread")


def fresh_run(program, data, folder, *options):
    (folder / "data").write_bytes(data)
    place = folder / "place"
    return run([LIB / "fresh-run", *options, folder / "data", place, program, place], check=False)


@pytest.mark.parametrize(
    ("data", "folder", "status"),
    [(b"o", "crashes", -signal.SIGABRT), (b"w", "crashes", -signal.SIGABRT), (b"l", "hangs", 124)],
    ids=["order", "window without a call", "deadlock"],
)
def test_other_schedules_find_a_race_and_its_draws_repeat_it(
    races, replay, tmp_path, data, folder, status
):
    with replay([races, "@@"], env={"REPLAY_NO_AUDITS": "1"}) as server:
        while not (found := list((tmp_path / "out").glob(f"{folder}/id*"))):
            results = server.run_all([data] * 100)
            assert {result.status for result in results} == {0}
            assert results[-1].rewound < 1_000_000
    draws = tmp_path / "out/draws" / found[0].name
    assert found[0].read_bytes() == data
    assert {fresh_run(races, data, tmp_path, "-d", draws).returncode for _ in range(5)} == {status}


def test_crash_that_real_threads_also_meet_keeps_its_schedule(races, tmp_path):
    (tmp_path / "words").write_text('word="c"\n')
    campaign = LiveCampaign(tmp_path, [races, "@@"], "-x", "words", env={"AFL_PROFILE_TIME": "0"})

    def found():
        saved = campaign.folder.glob("crashes/id:0*")
        return [path for path in saved if path.read_bytes().startswith(b"c")]

    try:
        campaign.wait_until(found)
    finally:
        campaign.stop()
    draws = campaign.folder / "draws" / found()[0].name
    assert fresh_run(races, b"c", tmp_path, "-d", draws).returncode == -signal.SIGABRT


def test_deadlock_times_out_and_keeps_its_worker(races, replay):
    with replay([races, "@@"], timeout_ms=500, env={"REPLAY_NO_AUDITS": "1"}) as server:
        first, again = server.run_all([b"p", b"p"])
    assert first.timed_out and again.timed_out and again.forked == 1


def test_rezzan_reports_an_overflow_on_a_virtual_thread(tmp_path):
    rezzan = {"AFL_USE_REZZAN": "1"}
    program = build(HERE / "faulty/races.c", tmp_path / "races", "-pthread", env=rezzan)
    report = fresh_run(program, b"s", tmp_path).stderr
    assert "stack-buffer-overflow" in report and "thread T1" in report


def test_run_with_too_many_threads_bails(races, replay):
    with replay([races, "@@"], env={"REPLAY_NO_AUDITS": "1"}) as server:
        many, few = server.run_all([b"m", b"x"])
    assert (many.status, many.bails, few.forked, few.rewound) == (0, ["quota"], 1, 1)


def test_asan_build_is_rewound_with_its_threads(replay, tmp_path):
    case = HERE / "threads/pool_waits_before_the_input.c"
    program = build(case, tmp_path / "case", "-pthread", env={"AFL_USE_ASAN": "1"})
    with replay([program, "@@"]) as server:
        results = server.run_all(INPUTS)
    assert {result.status for result in results} == {0}
    assert (results[-1].forked, results[-1].mismatches) == (0, 0)


def write_draws(path, schedule):
    path.write_text(
        f"afl-rewind draws version 1\nsnapshot input\nvfs 1\npid 0\nschedule {schedule}\n"
        "set-up 1 0\nstart-up 2 0\nrun 3 0\nend\n"
    )
    return path


@pytest.mark.parametrize("seeds", [12, pytest.param(400, marks=pytest.mark.long)])
def test_random_synchronization_matches_the_kernel(seeds, tmp_path):
    program = build(HERE / "programs/synchronize.c", tmp_path / "synchronize", "-pthread")
    for seed in range(seeds):
        generator = random.Random(seed)
        data = generator.randbytes(8)
        for schedule in 0, generator.getrandbits(64), generator.getrandbits(64):
            draws = write_draws(tmp_path / "draws", schedule)
            ours = fresh_run(program, data, tmp_path, "-t", "60000", "-d", draws)
            if not schedule:
                kernels = run([program, tmp_path / "data"]).stdout
            assert (ours.returncode, ours.stdout) == (0, kernels), (seed, schedule, ours.stderr)
