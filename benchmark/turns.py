"""Compares replays by running them in short turns.

A shared machine changes its speed from one second to the next, by more than a sanitizer costs.
Replays that alternate several times a second all meet the same changes.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from . import probes
from .campaigns import rewinding_values
from .fuzzer import Setup
from .replay import Replay, replaying
from .results import Values

# After each pause our server takes some milliseconds to settle on its way of waiting.
SHORTEST_TURN_SECONDS = 0.2
# The last run of a turn goes on into the next one, so it must be a small part of it.
FEWEST_RUNS_IN_A_TURN = 20

# A set-up and its corpus.
Case = tuple[Setup, Sequence[bytes]]


class Tally:
    """The runs and the time of one replay, over all of its turns."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._runs = -replay.runs()
        self._faults = -probes.page_faults(replay.target_pids())
        self._seconds = 0.0

    def take_turn(self, seconds: float) -> None:
        start = time.monotonic()
        self._replay.fuzzer.resume()
        time.sleep(seconds)
        self._replay.fuzzer.pause()
        self._seconds += time.monotonic() - start

    def values(self) -> Values:
        runs = self._runs + self._replay.runs()
        if not runs or self._replay.fuzzer.process.poll() is not None:
            raise self._replay.fuzzer.failure("stopped replaying")
        faults = self._faults + probes.page_faults(self._replay.target_pids())
        return {"execs_per_second": runs / self._seconds, "faults_per_run": max(faults, 0) / runs}


@contextmanager
def paused_replays(cases: Sequence[Case]) -> Iterator[list[Replay]]:
    """Each warms up alone."""
    with ExitStack() as stack:
        replays = []
        for setup, inputs in cases:
            replays.append(stack.enter_context(replaying(setup, inputs)))
            replays[-1].fuzzer.pause()
        yield replays


def _timed(replays: Sequence[Replay], seconds: float) -> list[Values]:
    tallies = [Tally(replay) for replay in replays]
    slowest = max(replay.seconds_per_run for replay in replays)
    turn = max(SHORTEST_TURN_SECONDS, FEWEST_RUNS_IN_A_TURN * slowest)
    for _ in range(max(1, round(seconds / turn))):
        for tally in tallies:
            tally.take_turn(turn)
    return [tally.values() for tally in tallies]


def _final_costs(replay: Replay) -> Values:
    replay.fuzzer.resume()
    values: Values = {"peak_kib": max(probes.peak_kib(replay.target_pids()) for _ in range(25))}
    calls = probes.system_calls_per_run(replay.target_pids(), lambda: replay.run_for(0.2))
    if calls is not None:
        values["syscalls_per_run"] = calls
    replay.fuzzer.stop()
    return values | rewinding_values(replay.fuzzer)


def speeds(cases: Sequence[Case], seconds: float) -> list[Values]:
    """Each case runs for `seconds` in all."""
    with paused_replays(cases) as replays:
        return _timed(replays, seconds)


def speeds_and_costs(cases: Sequence[Case], seconds: float) -> list[Values]:
    """The probes slow the target, so they come after the timing."""
    with paused_replays(cases) as replays:
        timed = zip(_timed(replays, seconds), replays, strict=True)
        return [values | _final_costs(replay) for values, replay in timed]
