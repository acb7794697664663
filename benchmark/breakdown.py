"""Where the time of one run goes, from perf's samples of the engine and the target."""

import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from afl_rewind.command import CommandError

from . import fuzzer, probes
from .fuzzer import Setup
from .replay import replaying
from .results import Values
from .toolchain import LIB

PARTS = ("engine", "hand-off", "target", "rewind", "gate", "other")
RUNTIME, SERVER = "librewind.so", "libserver.so"

# The part that a function of the runtime serves, by a search of SOURCE:FUNCTION. The first counts.
PART_BY_FUNCTION = {
    r"rewind/worker/handoff\.c|:(os_ring|handoff_\w+)$": "hand-off",
    r":\w+_(rewind|restore|begin_run)$": "rewind",
    r"utils/vfs/|rewind/(calls|clock|gate|signals|threads)/": "gate",
    r"rewind/(memory/(heap|mappings)|os/builtins|run/observe)": "gate",
    r"": "rewind",
}


@dataclass(frozen=True)
class Frame:
    symbol: str
    module: str

    @property
    def in_kernel(self) -> bool:
        return self.module.startswith("[kernel")


# A process and its stack, innermost first.
Sample = tuple[int, list[Frame]]


def parse_samples(script: str) -> Iterator[Sample]:
    """Reads the output of `perf script -F pid,ip,sym,dso`."""
    for sample in script.strip().split("\n\n"):
        frames = re.findall(r"^\s+[0-9a-f]+ (.*) \((.*)\)$", sample, re.MULTILINE)
        if frames:
            yield int(sample.split()[0]), [Frame(*frame) for frame in frames]


@cache
def runtime_sources() -> dict[str, str]:
    """The source file of each function of the runtime."""
    command = [probes.tool("nm", "binutils"), "--line-numbers", str(LIB / RUNTIME)]
    listing = subprocess.check_output(command, text=True, errors="replace")
    return dict(re.findall(r"^\w+ [tT] (\S+)\t(.*):\d+$", listing, re.MULTILINE))


def _caller(frames: Sequence[Frame], sources: Mapping[str, str]) -> str:
    """SOURCE:FUNCTION of the innermost user code, or nothing if that is not the runtime."""
    frame = next((frame for frame in frames if not frame.in_kernel), None)
    if not frame or not frame.module.endswith(RUNTIME):
        return ""
    return f"{sources.get(frame.symbol, '')}:{frame.symbol}"


def classify(samples: Sequence[Sample], engine: int, sources: Mapping[str, str]) -> Iterator[str]:
    """The part of each sample. Time in the kernel is charged to the code that entered it."""
    workers = {pid for pid, frames in samples if "rewind/memory/" in _caller(frames, sources)}
    for pid, frames in samples:
        if pid == engine:
            # Its only system calls in a steady run pass messages to the target and wait for it.
            is_ours = frames[0].in_kernel or frames[0].module.endswith(SERVER)
            yield "hand-off" if is_ours else "engine"
        elif pid not in workers:
            yield "other"
        elif caller := _caller(frames, sources):
            yield next(part for rule, part in PART_BY_FUNCTION.items() if re.search(rule, caller))
        else:
            yield "target"


def _perf(*arguments: str) -> str:
    command = [probes.tool("perf", "linux-perf"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise CommandError(f"perf {arguments[0]} failed: {done.stderr.strip()[:600]}")
    return done.stdout


def measure(setup: Setup, inputs: Sequence[bytes], seconds: float) -> Values:
    """Microseconds per run: perf gives the shares, and a replay without it gives their sum."""
    with fuzzer.scratch() as work:
        data = str(work / "perf.data")
        with replaying(setup, inputs) as replay:
            start = time.monotonic()
            runs = replay.run_for(seconds)
            total = 1e6 * (time.monotonic() - start) / runs
            engine = replay.fuzzer.process.pid
            pids = ",".join(map(str, [engine, *replay.target_pids()]))
            sampling = ["-e", "cpu-clock", "-F", "5000", "-g", "--no-buildid", "-p", pids]
            _perf("record", *sampling, "-o", data, "--", "sleep", str(seconds))
        script = _perf("script", "-i", data, "--no-inline", "-F", "pid,ip,sym,dso")
    samples = list(parse_samples(script))
    if not any(frames[0].in_kernel for _, frames in samples):
        raise CommandError("perf may not sample the kernel; that needs root or CAP_PERFMON")
    counts = Counter(classify(samples, engine, runtime_sources()))
    return {part: total * counts[part] / len(samples) for part in PARTS}
