"""Shortening an input while it has the same bug. afl-tmin would take any crash for it."""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from afl_rewind.command import note
from afl_rewind.report import Report
from afl_rewind.terminal import Progress

from .bugs import Bug
from .examine import Examiner

# Up to this size every range of bytes is tried, which takes a quadratic number of runs.
_THOROUGH_BYTES = 24


def _widths(size: int) -> Iterator[int]:
    return (1 << power for power in reversed(range(size.bit_length())))


def _sweep(data: bytes, width: int, step: int, keeps_bug: Callable[[bytes], bool]) -> bytes:
    start = 0
    while start < len(data):
        shorter = data[:start] + data[start + width :]
        if keeps_bug(shorter):
            data = shorter
        else:
            start += step
    return data


def shorten(data: bytes, keeps_bug: Callable[[bytes], bool]) -> bytes:
    """Remove ranges, the large ones first, until none can go."""
    while True:
        before = len(data)
        for width in _widths(len(data)):
            data = _sweep(data, width, width, keeps_bug)
        if len(data) == before:
            for width in range(2, len(data) if before <= _THOROUGH_BYTES else 5):
                data = _sweep(data, width, 1, keeps_bug)
        if len(data) == before:
            return data


class _Search:
    """The runs for one bug."""

    def __init__(self, examiner: Examiner, bug: Bug, depth: int, seconds: float) -> None:
        self._examiner, self._saved, self._depth = examiner, bug.inputs[0], depth
        self._wanted = self._identity(bug.report)
        self._rejected: set[bytes] = set()
        self.shortest = self._saved.path.read_bytes()
        start = time.monotonic()
        examiner.run(self._saved, self.shortest, examiner.timeout_seconds)
        self._deadline = time.monotonic() + seconds
        # A candidate that hangs must not use up the time of the others.
        self._run_seconds = min(examiner.timeout_seconds, 1 + 5 * (time.monotonic() - start))

    def _identity(self, report: Report) -> tuple[str, ...]:
        return (*report.signature(self._depth), report.access.partition(" ")[0])

    def keeps_bug(self, data: bytes) -> bool:
        if time.monotonic() > self._deadline:
            raise TimeoutError
        digest = hashlib.sha256(data).digest()
        if digest in self._rejected:
            return False
        found = self._examiner.run(self._saved, data, self._run_seconds).finding
        if isinstance(found, Report) and self._identity(found) == self._wanted:
            self.shortest = data
            return True
        self._rejected.add(digest)
        return False


def _save(bug: Bug, depth: int, data: bytes) -> Path:
    """Inside the instance, where afl-run finds the campaign, and under the same name each time."""
    folder = bug.inputs[0].instance.folder / "minimized"
    folder.mkdir(exist_ok=True)
    digest = hashlib.sha256(os.fsencode("\n".join(bug.report.signature(depth)))).hexdigest()
    path = folder / f"{re.sub(r'[^A-Za-z0-9_-]', '_', bug.report.kind)[:64]}-{digest[:8]}"
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".", delete=False) as draft:
        draft.write(data)
    os.replace(draft.name, path)
    # afl-run finds an input's draws by its name.
    draws = bug.inputs[0].instance.folder / "draws" / path.name
    draws.unlink(missing_ok=True)
    if source := bug.inputs[0].target.draws:
        shutil.copyfile(source, draws)
    return path


def minimize_all(
    examiner: Examiner, bugs: Sequence[Bug], depth: int, seconds: float, jobs: int
) -> None:
    def minimize(bug: Bug) -> bool:
        search, is_complete = _Search(examiner, bug, depth, seconds), True
        try:
            shorten(search.shortest, search.keeps_bug)
        except TimeoutError:
            is_complete = False
        bug.minimized = _save(bug, depth, search.shortest)
        return is_complete

    unfinished = 0
    with Progress(len(bugs), "Minimizing") as progress:
        for is_complete in examiner.replayer.map(minimize, bugs, jobs):
            unfinished += not is_complete
            progress.advance()
    if unfinished:
        note(f"{unfinished} of the inputs may get shorter still with a longer --minimize-time")
