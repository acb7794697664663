"""Running the queues, and merging the profiles that this leaves."""

import hashlib
import resource
import threading
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from afl_rewind.campaign import Instance
from afl_rewind.command import CommandError
from afl_rewind.launch import scratch_folder
from afl_rewind.replay import BailError, Replayer
from afl_rewind.target import Target
from afl_rewind.terminal import Progress

from .build import CONTINUOUS_FLAGS, Build

# A build with coverage is often unoptimized.
_SLOWDOWN = 5


@dataclass(frozen=True)
class Runs:
    inputs: int
    crashed: int
    hung: int


def distinct_inputs(targets: Mapping[Instance, Target]) -> list[tuple[Path, Target]]:
    """Instances copy each other's finds, so most inputs are in several queues."""
    found: dict[bytes, tuple[Path, Target]] = {}
    for instance, target in targets.items():
        # The engine keeps the queue in _resume while it resumes.
        for path in (*instance.inputs("queue"), *instance.inputs("_resume")):
            found.setdefault(hashlib.sha256(path.read_bytes()).digest(), (path, target))
    return list(found.values())


def _counting(target: Target, build_is_continuous: bool, folder: Path) -> Target:
    # Each thread's runs add to files of its own, so disk use does not grow with the queue.
    name = f"{'%c' if build_is_continuous else ''}%m-{threading.get_native_id()}.profraw"
    return replace(
        target,
        limits={key: value for key, value in target.limits.items() if key != resource.RLIMIT_FSIZE},
        environment=target.environment | {"LLVM_PROFILE_FILE": f"{folder}/{name}"},
        kept_folder=folder,
    )


def _replay(
    build: Build,
    inputs: list[tuple[Path, Target]],
    folder: Path,
    jobs: int,
    timeout_seconds: int | None,
) -> Runs:
    is_continuous = build.is_continuous()

    def ending(item: tuple[Path, Target]) -> str:
        path, target = item
        seconds = timeout_seconds or _SLOWDOWN * target.hang_seconds
        try:
            counting = _counting(target, is_continuous, folder)
            status = replayer.run(counting, path.read_bytes(), seconds).status
        except BailError:
            return "exited"  # Its lines count up to the bail, as its edges did in the campaign.
        if status is None:
            return "hung"
        return "crashed" if status < 0 or status == target.crash_exit_code else "exited"

    endings: Counter[str] = Counter()
    with Replayer() as replayer, Progress(len(inputs), "Replaying") as progress:
        for result in replayer.map(ending, inputs, jobs):
            endings[result] += 1
            progress.advance()
    return Runs(len(inputs), endings["crashed"], endings["hung"])


def collect(
    build: Build,
    inputs: list[tuple[Path, Target]],
    profile: Path,
    jobs: int,
    timeout_seconds: int | None,
) -> Runs:
    """Write the merged counts of all inputs to `profile`."""
    with scratch_folder() as scratch:
        runs = _replay(build, inputs, scratch, jobs, timeout_seconds)
        raw = [path for path in scratch.iterdir() if path.stat().st_size]
        if not raw:
            raise CommandError(
                f"no run wrote a profile ({runs.crashed} crashed, {runs.hung} hung)\n"
                "hint: try one with `afl-run INPUT -- COMMAND...`; a program that ends by _exit or "
                f"a signal needs {CONTINUOUS_FLAGS}"
            )
        build.run_tool("llvm-profdata", "merge", "--failure-mode=all", "-o", profile, *raw)
    return runs
