"""Running one input as its campaign did. afl-run, rezzan-triage and afl-coverage all come here."""

import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from .command import CommandError
from .dialogue import Remark, read_remarks
from .launch import FRESH_RUN, HELPER, prepare, scratch_folder
from .target import Target

Item = TypeVar("Item")
Result = TypeVar("Result")

# A report is the last thing that a run prints.
_KEPT_BYTES = 1 << 18
_MOST_LOGS = 16

# The statuses of fresh-run that are not the target's.
_FRESH_TIMED_OUT, _FRESH_FAILED = 124, 125


class FreshRunError(CommandError):
    """The rewind runtime cannot make this run."""


class BailError(FreshRunError):
    """It has made the run up to a call that it cannot emulate."""


@dataclass(frozen=True)
class Outcome:
    status: int | None  # As subprocess gives it, or None after a timeout.
    errors: str = ""  # The end of standard error.
    logs: tuple[str, ...] = ()  # What sanitizers wrote in each process, the oldest first.
    stacks: str = ""  # As src/replay/watch.h describes them.


def _tail(descriptor: int) -> str:
    """The end of a file or a pipe of any length."""
    kept = bytearray()
    while chunk := os.read(descriptor, _KEPT_BYTES):
        kept += chunk
        del kept[:-_KEPT_BYTES]
    return os.fsdecode(bytes(kept))


def _read_logs(scratch: Path) -> tuple[str, ...]:
    def read(path: Path) -> str:
        with path.open("rb") as file:
            return _tail(file.fileno())

    paths = sorted(scratch.glob("report.*"), key=lambda path: path.stat().st_mtime_ns)
    return tuple(filter(None, map(read, paths[-_MOST_LOGS:])))


def _show_dialogue(scratch: Path, show: Callable[[Remark], None]) -> None:
    with suppress(FileNotFoundError), (scratch / "dialogue").open("rb") as file:
        for remark in read_remarks(file):
            show(remark)


def _judge_fresh_run(status: int | None, errors: str) -> int | None:
    _, has_failed, reason = errors.rpartition(f"{FRESH_RUN.name}: error: ")
    if has_failed and status in (1, _FRESH_FAILED):
        kind = BailError if reason.startswith("the run cannot be emulated") else FreshRunError
        raise kind(reason.replace(f"{FRESH_RUN.name}: ", "").strip())
    return None if status == _FRESH_TIMED_OUT else status


class Replayer:
    """Runs targets from any number of threads, and leaves none of their processes behind."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancel()

    def run(
        self,
        target: Target,
        data: bytes,
        seconds: float,
        *,
        shows_output: bool = False,
        traces: bool = False,
        show_remark: Callable[[Remark], None] | None = None,
    ) -> Outcome:
        """With `traces`, a fatal signal leaves a stack even in a build without a sanitizer."""
        with scratch_folder() as scratch:
            # A file, because the target may have redirected or closed its standard error.
            quote = "'" if '"' in str(scratch) else '"'
            reporting = f"symbolize=0:log_path={quote}{scratch}/report{quote}"
            launch = prepare(target, data, scratch, reporting, seconds)
            result = scratch / "result"
            watch = ["-r", str(result), "-t", str(round(seconds * 1000)), *["-s"] * traces]
            command = [*launch.helper, *watch, "--", str(launch.program), *launch.arguments]
            errors = self._execute(command, launch.environment, shows_output)
            ending, _, stacks = os.fsdecode(result.read_bytes()).partition("\n")
            status = None if ending == "timeout" else os.waitstatus_to_exitcode(int(ending[7:]))
            if show_remark:
                _show_dialogue(scratch, show_remark)
            if target.needs_fresh_run:
                status = _judge_fresh_run(status, errors)
            return Outcome(status, errors, _read_logs(scratch), stacks)

    def _execute(self, command: list[str], environment: dict[str, str], shows_output: bool) -> str:
        with self._lock:
            if self._is_cancelled:
                raise CancelledError
            process = subprocess.Popen(
                command,
                env=environment,
                stdout=None if shows_output else subprocess.DEVNULL,
                stderr=None if shows_output else subprocess.PIPE,
            )
            self._running.add(process)
        with process:
            try:
                errors = _tail(process.stderr.fileno()) if process.stderr else ""
                process.wait()
            finally:
                process.terminate()
                self._running.discard(process)
        if process.returncode:
            reason = errors.partition(f"{HELPER.name}: error: ")[2].strip()
            raise CommandError(reason.replace(f"{HELPER.name}: ", "") or "the run did not finish")
        return errors

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], jobs: int
    ) -> Iterator[Result]:
        """Results in order, of which only a few wait in memory. Leaving early ends all runs."""
        pending: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for item in items:
                    pending.append(pool.submit(function, item))
                    if len(pending) > 32 * jobs:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            except BaseException:
                self._cancel()
                pool.shutdown(cancel_futures=True)
                raise

    def _cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for process in list(self._running):
                process.terminate()
