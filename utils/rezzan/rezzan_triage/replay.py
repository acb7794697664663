"""Running a target once, on a copy of an input."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .target import Target

# A report is the last thing that a run prints.
_KEPT_BYTES = 1 << 18

# As under the engine, a failed allocation or a leak is no error. The user can override these.
_DEFAULTS = "allocator_may_return_null=1:handle_abort=1:handle_sigill=1"
_DEFAULTS_BY_VARIABLE = {
    "REZZAN_OPTIONS": _DEFAULTS,
    "ASAN_OPTIONS": f"{_DEFAULTS}:detect_leaks=0:detect_odr_violation=0",
    "MSAN_OPTIONS": _DEFAULTS,
}
_FORCED = "symbolize=1:abort_on_error=1:log_path=stderr"


@dataclass(frozen=True)
class Outcome:
    status: int | None  # As subprocess gives it, or None after a timeout.
    errors: str


def _environment(target: Target) -> dict[str, str]:
    environment = os.environ | target.environment
    for name, defaults in _DEFAULTS_BY_VARIABLE.items():
        environment[name] = ":".join(filter(None, [defaults, environment.get(name), _FORCED]))
    return environment


@contextmanager
def _borrowed(path: Path) -> Iterator[Path]:
    """The use of a path, after which whatever was there is put back."""
    with tempfile.TemporaryDirectory(prefix=".rezzan-triage-", dir=path.parent) as folder:
        kept = Path(folder, path.name)
        with suppress(FileNotFoundError):
            path.rename(kept)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                kept.rename(path)


@contextmanager
def _input_path(target: Target) -> Iterator[Path]:
    if target.fixed_input:
        with _borrowed(target.fixed_input) as path:
            yield path
    else:
        with tempfile.TemporaryDirectory(prefix="rezzan-triage-") as folder:
            yield Path(folder, target.input_name)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


class Replayer:
    """Runs targets from any number of threads, and leaves none of their processes behind."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """End the runs that are under way, as if their time were up."""
        self._cancelled.set()

    def _wait(self, process: subprocess.Popen[bytes]) -> int | None:
        step = 0.1
        for _ in range(max(round(self._timeout_seconds / step), 1)):
            with suppress(subprocess.TimeoutExpired):
                return process.wait(step)
            if self._cancelled.is_set():
                break
        return None

    def run(self, target: Target, crash: Path) -> Outcome:
        with _input_path(target) as path, tempfile.TemporaryFile() as errors:
            shutil.copyfile(crash, path)
            name, *arguments = target.arguments
            with open(path if target.reads_stdin else os.devnull, "rb") as stdin:
                process = subprocess.Popen(
                    [name, *(word.replace("@@", str(path), 1) for word in arguments)],
                    executable=target.program,
                    cwd=target.cwd,
                    env=_environment(target),
                    stdin=stdin,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    start_new_session=True,
                )
            try:
                status = self._wait(process)
            finally:
                _kill_group(process.pid)
                process.wait()
            errors.seek(max(errors.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
            return Outcome(status, errors.read().decode(errors="replace"))
