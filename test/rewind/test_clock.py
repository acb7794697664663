"""Waits cost no time, every clock agrees that they took it, and a hang stays a hang."""

import time

import pytest

from rewind.replaying import HERE
from support import build

WAYS = {"sleep": b"s", "poll": b"p", "many sleeps": b"m", "timerfd": b"t", "alarm": b"a"}


@pytest.fixture(scope="module")
def napper(tmp_path_factory):
    return build(HERE / "programs/napper.c", tmp_path_factory.mktemp("napper") / "napper")


def test_waits_within_the_limit_are_skipped(napper, replay):
    """Really waiting would take most of an hour, and so far longer than the test may."""
    inputs = [way + bytes([250]) for way in WAYS.values()] * 20
    with replay([napper, "@@"], timeout_ms=60000, env={"REPLAY_NO_AUDITS": "1"}) as server:
        results = server.run_all(inputs)
    assert {(result.status, result.timed_out) for result in results} == {(0, 0)}
    assert (results[-1].forked, results[-1].workers) == (0, 1)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_wait_past_the_limit_for_hangs_times_out(napper, replay, way):
    with replay([napper, "@@"], timeout_ms=300, env={"REPLAY_NO_AUDITS": "1"}) as server:
        assert server.run(way + bytes([250])).timed_out


def test_new_files_have_the_present_time_after_an_early_snapshot(replay, tmp_path):
    program = build(HERE / "programs/stamper.c", tmp_path / "stamper")
    lag_ns = 50_000_000  # The kernel's clock for files is coarse.
    with replay([program], env={"AFL_PROFILE_EARLY_SNAPSHOT": "1"}) as server:
        for _ in range(4):
            result = server.run(b"%d" % (time.time_ns() - lag_ns))
            assert (result.status, result.forked) == (0, 0)
            time.sleep(0.1)
