"""Running a fixed corpus, which the engine is given by a custom mutator."""

import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache, fuzzer, probes
from .catalog import CONFIGS, Target
from .fuzzer import Fuzzer, Setup
from .programs import replay_mutator
from .toolchain import digest

CORPUS_ENTRIES = 64
CORPUS_EXECUTIONS, CORPUS_SECONDS = 10_000, 10
PROFILING_SECONDS = 0.3
# The engine calibrates the entries in the first round; the second warms what is left.
WARM_UP_ROUNDS = 2


def corpus(target: Target) -> list[bytes]:
    """Entries from all over the queue of a short stock campaign, which is run once and cached."""
    setup = Setup(target, CONFIGS["stock"], timeout_ms=4 * target.timeout_ms)
    seeds = sorted(path for path in target.seeds.rglob("*") if path.is_file())
    sizes = f"{CORPUS_ENTRIES} {CORPUS_EXECUTIONS} {CORPUS_SECONDS}"
    program, *arguments = target.command(setup.config)
    key = digest(*seeds, Path(program), *arguments, sizes)
    with cache.folder(f"corpus/{target.name}", key) as path:

        def collect() -> None:
            options = ["-s", "1", "-E", str(CORPUS_EXECUTIONS), "-V", str(CORPUS_SECONDS)]
            with fuzzer.scratch() as work, fuzzer.start(setup, work, options) as running:
                running.finish(300)
                queue = running.instance.inputs("queue")
                count = min(CORPUS_ENTRIES, len(queue))
                for n in range(count):
                    (path / f"{n:03}.in").write_bytes(queue[n * len(queue) // count].read_bytes())

        cache.once(path, "collected", "", collect)
        return [entry.read_bytes() for entry in sorted(path.glob("*.in"))]


@dataclass
class Replay:
    fuzzer: Fuzzer
    shared_file: Path
    entries: int
    # A first estimate, from the end of the warm-up.
    seconds_per_run: float = 0

    def runs(self) -> int:
        with self.shared_file.open("rb", buffering=0) as file:
            return int.from_bytes(file.read(8), "little")

    def run_for(self, seconds: float) -> int:
        """Let it run that long and for at least one round; return the number of runs."""
        before = self.runs()
        time.sleep(seconds)
        self.fuzzer.wait_until(lambda: self.runs() >= before + self.entries)
        return self.runs() - before

    def target_pids(self) -> list[int]:
        return probes.running(self.fuzzer.program, below=self.fuzzer.process.pid)


@contextmanager
def replaying(setup: Setup, inputs: Sequence[bytes]) -> Iterator[Replay]:
    """A replay that is past its warm-up and any profiling."""
    with fuzzer.scratch() as work:
        shared = work / "corpus"
        shared.write_bytes(bytes(8) + b"".join(struct.pack("<I", len(i)) + i for i in inputs))
        settings = {
            "AFL_CUSTOM_MUTATOR_LIBRARY": str(replay_mutator()),
            "AFL_CUSTOM_MUTATOR_ONLY": "1",
            "AFL_DISABLE_TRIM": "1",
            "AFL_FAST_CAL": "1",
            "BENCH_REPLAY_FILE": str(shared),
        }
        if setup.config.rewinds:
            settings["AFL_PROFILE_TIME"] = str(PROFILING_SECONDS)
        with fuzzer.start(setup, work, settings=settings) as running:
            replay = Replay(running, shared, len(inputs))
            running.wait_until(lambda: replay.runs() > WARM_UP_ROUNDS * len(inputs))
            running.wait_until(running.is_past_profiling)
            start = time.monotonic()
            runs = replay.run_for(0.1)
            replay.seconds_per_run = (time.monotonic() - start) / runs
            yield replay
