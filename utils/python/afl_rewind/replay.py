"""Running one input as its campaign did. afl-run, rezzan-triage and afl-coverage all come here."""

import os
import resource
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from .command import CommandError
from .dialogue import Remark, read_remarks
from .target import SANITIZER_VARIABLES, Target

Item = TypeVar("Item")
Result = TypeVar("Result")

LIBRARY_FOLDER = Path(__file__).parents[2]
_HELPER = LIBRARY_FOLDER / "run-target"
_FRESH_RUN = LIBRARY_FOLDER / "fresh-run"
_FRESH_RUN_FAILED = 125

# A report is the last thing that a run prints.
_KEPT_BYTES = 1 << 18
_MOST_LOGS = 16

# A campaign turns these off for speed. They change what a report says, not whether there is one.
_REPORTING = (
    "abort_on_error=1:malloc_context_size=30:"
    "handle_segv=1:handle_sigbus=1:handle_sigfpe=1:handle_sigill=1:handle_abort=1"
)


@dataclass(frozen=True)
class Outcome:
    status: int | None  # As subprocess gives it, or None after a timeout.
    errors: str = ""  # The end of standard error.
    logs: tuple[str, ...] = ()  # What sanitizers wrote in each process, the oldest first.
    stacks: str = ""  # As src/replay/watch.h describes them.


@dataclass(frozen=True)
class Launch:
    """A command that runs a target once: `helper`, then the program and `arguments`."""

    helper: list[str]
    arguments: list[str]
    environment: dict[str, str]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="afl-run-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).absolute()


def prepare(target: Target, data: bytes, scratch: Path, reporting: str) -> Launch:
    """Put a copy of the input into `scratch`. `reporting` overrides options of the sanitizers."""
    copy = scratch / "input" / target.input_name
    copy.parent.mkdir()
    copy.write_bytes(data)
    name, *arguments = target.arguments
    helper = [str(_HELPER), "-a", name, "-C", str(target.cwd)]
    helper += ["-i", str(copy) if target.reads_stdin else os.devnull]
    if fixed := target.fixed_input:
        helper += ["-c", str(copy), "-f", str(fixed.parent.resolve() / fixed.name)]
    for number, limit in target.limits.items():
        helper += ["-l", f"{number}={limit}"]
    environment = dict(target.environment)
    for variable in SANITIZER_VARIABLES:
        parts = [environment.get(variable), _REPORTING, reporting]
        environment[variable] = ":".join(filter(None, parts))
    for variable in [variable for variable in environment if variable.startswith("LD_")]:
        helper += ["-e", f"{variable}={environment.pop(variable)}"]
    words = [word.replace(target.placeholder, str(copy), 1) for word in arguments]
    return Launch(helper, words, environment)


def _prepare_fresh(target: Target, data: bytes, scratch: Path, reporting: str) -> Launch:
    """The same for a run that is emulated as in the campaign. `arguments` are fresh-run's."""
    limits = dict(target.limits)
    megabytes = limits.pop(resource.RLIMIT_AS, resource.RLIM_INFINITY) >> 20
    itself = replace(target, arguments=[_FRESH_RUN.name, *target.arguments[1:]], limits=limits)
    launch = prepare(itself, data, scratch, reporting)
    (scratch / "data").write_bytes(data)
    options = ["-o", str(scratch), *["-s"] * target.reads_stdin]
    options += ["-m", str(megabytes)] if megabytes > 0 else []
    options += ["-d", str(target.draws)] if target.draws else []
    place = target.fixed_input or scratch / "input" / target.input_name
    files = [str(scratch / "data"), str(place.absolute()), str(target.program)]
    return replace(launch, arguments=[*options, *files, *launch.arguments])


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
            is_fresh = target.needs_fresh_run
            launch = (_prepare_fresh if is_fresh else prepare)(target, data, scratch, reporting)
            program = _FRESH_RUN if is_fresh else target.program
            result = scratch / "result"
            watch = [
                "-r",
                str(result),
                "-t",
                str(round(seconds * 1000)),
                *["-s"] * (traces and not is_fresh),
            ]
            command = [*launch.helper, *watch, "--", str(program), *launch.arguments]
            errors = self._execute(command, launch.environment, shows_output)
            ending, _, stacks = os.fsdecode(result.read_bytes()).partition("\n")
            status = None if ending == "timeout" else os.waitstatus_to_exitcode(int(ending[7:]))
            if show_remark:
                _show_dialogue(scratch, show_remark)
            reason = errors.partition(f"{_FRESH_RUN.name}: error: ")[2].strip()
            if is_fresh and status == _FRESH_RUN_FAILED and reason:
                raise CommandError(reason.replace(f"{_FRESH_RUN.name}: ", ""))
            return Outcome(status, errors, _read_logs(scratch), "" if is_fresh else stacks)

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
            reason = errors.partition(f"{_HELPER.name}: error: ")[2].strip()
            raise CommandError(reason.replace(f"{_HELPER.name}: ", "") or "the run did not finish")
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
