"""Measurements of real campaigns."""

import re
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from . import fuzzer
from .fuzzer import Fuzzer, Setup
from .results import Values

WARM_UP_SECONDS = fuzzer.PROFILING_SECONDS


class Meter:
    """Receives an engine's count of executions, which it sends by StatsD about once a second.

    Its files are written too seldom to time a part of a short campaign.
    """

    def __init__(self, receiver: socket.socket) -> None:
        receiver.bind(("127.0.0.1", 0))
        self._receiver = receiver
        self.settings = {
            "AFL_STATSD": "1",
            "AFL_STATSD_HOST": "127.0.0.1",
            "AFL_STATSD_PORT": str(receiver.getsockname()[1]),
        }

    def _sample(self, running: Fuzzer) -> tuple[float, int]:
        running.wait_until(lambda: bool(select.select([self._receiver], [], [], 5)[0]))
        arrival = time.monotonic()
        count = re.search(rb"execs_done\S*?:(\d+)", self._receiver.recv(65536))
        if not count:
            raise running.failure("sent no count of executions")
        return arrival, int(count[1])

    def speed(self, running: Fuzzer, seconds: float) -> float:
        """Executions per second over at least `seconds`, after the warm-up and any profiling."""
        launch, _ = self._sample(running)
        while True:
            start, executions = self._sample(running)
            if start >= launch + WARM_UP_SECONDS and running.is_past_profiling():
                break
            if start > launch + fuzzer.PATIENCE_SECONDS:
                raise running.failure("did not finish profiling")
        while True:
            end, total = self._sample(running)
            if end >= start + seconds:
                return (total - executions) / (end - start)


def _metered(
    stack: ExitStack, setup: Setup, work: Path, name: str, seed: int
) -> tuple[Meter, Fuzzer]:
    meter = Meter(stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM)))
    running = fuzzer.start(setup, work, ["-s", str(seed)], meter.settings, name)
    return meter, stack.enter_context(running)


def rewinding_values(running: Fuzzer) -> Values:
    """How far a campaign under -P profile was rewound."""
    if not running.rewinds:
        return {}
    stats = running.instance.profile_stats()
    rewound, forked = int(stats["runs_rewound"]), int(stats["runs_forked"])
    return {
        "mode": stats["mode"],
        "rewound_percent": 100 * rewound / max(rewound + forked, 1),
        "audit_percent": float(stats["audit_time_share"].rstrip("%")),
    }


def campaign(setup: Setup, seconds: float, trial: int) -> Values:
    with fuzzer.scratch() as work:
        with ExitStack() as stack:
            meter, running = _metered(stack, setup, work, "default", trial)
            speed = meter.speed(running, seconds)
        stats = running.instance.engine_stats()
        return {
            "execs_per_second": speed,
            "whole_execs_per_second": float(stats["execs_per_sec"]),
            "edges": int(stats["edges_found"]),
            "stability_percent": float(stats["stability"].rstrip("%")),
            "crashes": int(stats["saved_crashes"]),
            **rewinding_values(running),
        }


def instances(setup: Setup, count: int, seconds: float, trial: int) -> float:
    """The total speed of several instances that share an output folder."""
    with fuzzer.scratch() as work, ThreadPoolExecutor(count) as pool, ExitStack() as stack:
        started = [_metered(stack, setup, work, f"s{n}", count * trial + n) for n in range(count)]
        speeds = [pool.submit(meter.speed, running, seconds) for meter, running in started]
        return sum(speed.result() for speed in speeds)


def until_crash(setup: Setup, work: Path, limit_seconds: int, seed: int) -> Path | None:
    """Fuzz until the first crash is saved, and return it."""
    options = ["-s", str(seed), "-V", str(limit_seconds)]
    with fuzzer.start(setup, work, options, {"AFL_BENCH_UNTIL_CRASH": "1"}) as running:
        running.finish(limit_seconds)
    return next(iter(running.instance.inputs("crashes")), None)


def crash_field(crash: Path, name: str) -> int:
    """A number that the engine put in the name of a crash, such as `time` or `execs`."""
    return int(dict(re.findall(r"(\w+):(\d+)", crash.name))[name])


def time_to_bug(setup: Setup, limit_seconds: int, trial: int) -> Values:
    with fuzzer.scratch() as work:
        crash = until_crash(setup, work, limit_seconds, trial)
        if not crash:
            return {"found": False, "seconds": limit_seconds}
        seconds = crash_field(crash, "time") / 1000
        return {"found": True, "seconds": seconds, "execs": crash_field(crash, "execs")}
