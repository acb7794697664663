"""Whatever a run or a stranger does to our processes, each request gets one right answer."""

import contextlib
import os
import random
import signal

import pytest

from rewind.replaying import HERE, children, is_alive, wait_until
from support import build, fuzz


@pytest.fixture(scope="module")
def wild(tmp_path_factory):
    return [build(HERE / "faulty/wild.c", tmp_path_factory.mktemp("wild") / "wild", "-O0"), "@@"]


@pytest.fixture(scope="module")
def sleeper(tmp_path_factory):
    return [build(HERE / "programs/sleeper.c", tmp_path_factory.mktemp("sleeper") / "sleeper")]


@pytest.mark.parametrize("mode", ["rewind", "no-vfs"])
def test_what_crashes_a_fork_crashes_a_rewound_run(wild, compare, mode):
    faults = [bytes([kind]) for kind in b"btufncsaizkpy"]
    inputs = [data for fault in faults for data in (b"G", b"F", fault)]
    results = compare(wild, inputs, mode=mode, same_map=False)
    assert [os.WIFSIGNALED(result.status) for result in results] == [False, False, True] * len(
        faults
    )
    assert results[-1].forked == len(faults)


def test_late_use_of_a_sparse_block_is_found_in_every_run(compare, tmp_path):
    source, env = HERE / "faulty/late_use.c", {"AFL_USE_REZZAN": "1"}
    inputs = [b"s-", b"s-", b"s-", b"se", b"sb", b"l-", b"l-", b"l-", b"le", b"lb"] * 3
    results = compare([build(source, tmp_path / "late", env=env), "@@"], inputs)
    assert [result.status != 0 for result in results] == [b"-" not in data for data in inputs]


def test_ordinary_crashes_do_not_cost_the_worker(wild, compare):
    assert compare(wild, [b"n", b"a", b"i", b"z", b"-"] * 5)[-1].workers == 1


@pytest.mark.parametrize("scribble", [b"L\0", b"L\xff", b"LA", b"Z\0", b"Z\1"])
def test_writing_over_the_runtime_ends_one_run_at_most(wild, replay, scribble):
    with replay(wild, timeout_ms=2000) as server:
        server.may_break = True
        clean = server.run(b"X")
        for _ in range(3):
            assert not os.WIFSIGNALED(server.run(scribble).status)
            after = server.run_all([b"X"] * 20)
            assert {result.behaviour for result in after} == {clean.behaviour}
            # The next worker must not inherit the damage.
            assert os.WIFSIGNALED(server.run(b"k").status)
        after = server.run_all([b"X"] * 20)
        assert after[-1].rewound - after[0].rewound == 19


def test_an_endless_loop_ends_one_run(wild, replay):
    with replay(wild, timeout_ms=300) as server:
        results = server.run_all([b"X", b"H", b"X", b"H", b"H", b"X"])
    assert [result.timed_out for result in results] == [0, 1, 0, 1, 1, 0]
    assert {result.behaviour for result in results if not result.timed_out} == {
        results[0].behaviour
    }
    # A plain fork agrees to the first timeout, and stopping a run does not cost the worker.
    assert (results[-1].forked, results[-1].workers) == (1, 1)


def test_a_crash_that_a_fork_does_not_repeat_is_kept_apart(replay, tmp_path):
    program = build(HERE / "faulty/worker_only.c", tmp_path / "program")
    with replay([program, "@@"]) as server:
        results = server.run_all([b"a", b"a", b"a", b"c1", b"a", b"a", b"a", b"c2"] * 3)
    kept = {path.read_bytes() for path in (server.out / "crashes_unconfirmed").iterdir()}
    assert {result.status for result in results} == {0}
    assert results[-1].unconfirmed >= 4
    assert kept == {b"c1", b"c2"}


def test_a_crash_that_only_an_audit_meets_is_the_answer_and_is_saved(replay, tmp_path):
    program = build(HERE / "faulty/worker_only.c", tmp_path / "program")
    with replay([program, "@@"]) as server:
        assert os.WIFSIGNALED(server.run(b"p").status)
    # This engine saves nothing, as AFL++ does not while it trims.
    assert [path.read_bytes() for path in (server.out / "crashes").iterdir()] == [b"p"]


def test_the_input_of_a_mismatch_is_kept(replay, tmp_path):
    program = build(HERE / "faulty/worker_only.c", tmp_path / "program")
    with replay([program, "@@"]) as server:
        result = server.run(b"mismatch")
    assert (result.mismatches, result.status) == (1, 0)
    assert [path.read_bytes() for path in (server.out / "mismatches").iterdir()] == [b"mismatch"]


def test_unconfirmed_crashes_of_one_kind_fill_no_disk(replay, tmp_path):
    program = build(HERE / "faulty/worker_only.c", tmp_path / "program")
    with replay([program, "@@"]) as server:
        last = server.run_all([b"c%d" % number for number in range(100)])[-1]
    assert last.unconfirmed == 100
    assert len(list((server.out / "crashes_unconfirmed").iterdir())) == 16


@pytest.mark.parametrize("suffix", ["", " fork"], ids=["worker", "rerun"])
def test_run_times_at_the_timeout_keep_the_protocol_in_step(sleeper, replay, suffix):
    """The pause homes in on the limit. Whichever side a run falls on, its answer is its own."""
    chance = random.Random(1)
    microseconds = 4000
    with replay(sleeper, timeout_ms=5) as server:
        assert server.run(f"60000000 1{suffix}".encode()).timed_out
        for number in range(500):
            code = number % 200 + 1
            pause = microseconds + chance.randrange(100) if chance.random() < 0.7 else 0
            result = server.run(f"{pause} {code}{suffix}".encode())
            assert result.timed_out or result.status == code << 8
            if pause:
                microseconds = max(1, microseconds + (-40 if result.timed_out else 40))
    assert result.unconfirmed == 0


def kill_if_there(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def test_killing_workers_and_keepers_changes_no_answer(sleeper, replay):
    chance = random.Random(2)
    with replay(sleeper) as server:
        result = server.run(b"0 1")
        for number in range(100):
            code = number % 200 + 1
            victim = chance.choice(wait_until(lambda: children(server.run(b"0 0").origin)))
            if number % 2 == 0:
                kill_if_there(victim)
            server.send(f"1500 {code}".encode())
            if number % 2 == 1:
                kill_if_there(victim)
            assert server.receive().status == code << 8
            result = server.run(f"0 {code}".encode())
            assert result.status == code << 8
    assert result.workers > 10


def test_without_the_origin_the_runs_go_on_in_plain_forks(sleeper, replay):
    with replay(sleeper, timeout_ms=2000) as server:
        origin = server.run(b"0 1").origin
        family = [origin, *children(origin)]
        os.kill(origin, signal.SIGKILL)
        # The worker goes on answering until the dying origin has had a turn on a core.
        dying = server.run_all([b"0 2", b"0 3", b"0 4"])
        wait_until(lambda: not any(map(is_alive, family)))
        dead = server.run_all([b"0 5", b"0 6", b"0 7"])
    answers = [(result.status >> 8, result.timed_out) for result in dying + dead]
    assert answers == [(code, 0) for code in range(2, 8)]
    assert dead[-1].rewound == dying[-1].rewound
    assert "origin" in dead[-1].refusal


def test_no_worker_outlives_the_engine(sleeper, replay):
    with replay(sleeper) as server:
        result = server.run(b"0 1")
        family = [result.stock, result.origin, *children(result.origin)]
        assert len(family) == 4
        server.process.kill()
    wait_until(lambda: not any(map(is_alive, family)))


def test_memory_limit_is_charged_as_in_a_fork(wild, tmp_path):
    options = ["-m", "200", "-t", "5000"]
    env = {"AFL_CRASH_EXITCODE": "1"}
    campaign = fuzz(tmp_path, wild, seeds=[b"G", b"M"], options=options, env=env)
    assert campaign.ours["mode"] == "rewind"
    assert "results in a crash" in campaign.output


def test_crash_exit_code_is_confirmed_and_saved(tmp_path):
    program = build(HERE / "programs/exit_code.c", tmp_path / "program")
    env = {"AFL_CRASH_EXITCODE": "7", "AFL_PROFILE_TIME": "0"}
    campaign = fuzz(tmp_path, [program], seeds=[b"1"], options=["-t", "5000"], env=env)
    assert campaign.inputs("crashes")
    assert int(campaign.ours["crashes_confirmed"]) > 0
    assert campaign.ours["crashes_unconfirmed"] == "0"
