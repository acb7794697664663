"""One instance of a campaign on this machine: starting it, and judging how it ended."""

import math
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from afl_rewind.launch import LIBRARY_FOLDER

from .plan import Plan, state_folder
from .processes import end_with_parent

COMMANDS = LIBRARY_FOLDER.parents[1] / "bin"

_LOG_BYTES = 1 << 20
_SHOWN_LINES = 25
_LONGEST_PAUSE_SECONDS = 60
# So many errors in a row, each before any fuzzing, will not go away by themselves.
_MOST_FAILED_STARTS = 3
_TERMINAL_CODE = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|[()][0B])|[\x0e\x0f]")


class Member:
    def __init__(self, plan: Plan, index: int) -> None:
        self._plan, self._index = plan, index
        self.instance = plan.instance(index)
        self.log = state_folder(plan.out) / f"{plan.names[index]}.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.start_at: float | None = 0.0  # None while it runs, and after its end.
        self.has_failed = False
        self.has_fuzzed = False
        # All instances give their input file the same name, so they cannot share AFL_TMPDIR.
        shared = os.environ.get("AFL_TMPDIR")
        self.temporary = Path(plan.folder, shared, f"afl-{os.getpid()}-{index}") if shared else None
        self._failed_starts = 0
        self._stats_at_start = 0
        seconds = plan.engine.value("V")
        self._deadline = time.monotonic() + int(seconds) if seconds and int(seconds) else None

    def _stats_time(self) -> int:
        """The engine writes its statistics when it has got through its seeds."""
        with suppress(FileNotFoundError):
            return (self.instance.folder / "fuzzer_stats").stat().st_mtime_ns
        return 0

    def _environment(self) -> dict[str, str]:
        environment = {"AFL_TRY_AFFINITY": "1", **os.environ, "AFL_NO_UI": "1"}
        if self.temporary:
            self.temporary.mkdir(exist_ok=True)
            for stale in self.temporary.glob(".cur_input*"):
                stale.unlink()
            environment["AFL_TMPDIR"] = str(self.temporary)
        return environment

    def _have_others_read_anew(self) -> None:
        """A resume renumbers the queue, so that its newest finds may seem old to others."""
        for other in self._plan.names:
            (self._plan.out / other / ".synced" / self.instance.folder.name).unlink(missing_ok=True)

    def start(self) -> None:
        left = max(math.ceil(self._deadline - time.monotonic()), 1) if self._deadline else None
        arguments = self._plan.command(self._index, left)
        # An engine that was killed as it rewrote this file would refuse to resume from it.
        if self._stats_time() and "last_update" not in self.instance.engine_stats():
            (self.instance.folder / "fuzzer_stats").unlink()
        self._have_others_read_anew()
        self._stats_at_start, self.start_at = self._stats_time(), None
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [COMMANDS / "afl-fuzz", *arguments],
                cwd=self._plan.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=end_with_parent,  # noqa: PLW1509 (there are no threads)
            )

    def send(self, number: signal.Signals) -> None:
        if self.process:
            os.kill(self.process.pid, number)

    def log_tail(self) -> str:
        text = _TERMINAL_CODE.sub("", self.log.read_bytes()[-8192:].decode(errors="replace"))
        return "\n".join([line for line in text.splitlines() if line.strip()][-_SHOWN_LINES:])

    def bound_log(self) -> None:
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > _LOG_BYTES:
                self.log.write_bytes(self.log.read_bytes()[-_LOG_BYTES // 8 :])

    def _has_reached_a_limit(self) -> bool:
        """The engine also exits with 0 if someone stops it, and blames -E on the user."""
        has_limit = any(self._plan.engine.value(letter) for letter in "VE") or any(
            name.startswith(("AFL_EXIT_", "AFL_BENCH_")) for name in os.environ
        )
        last_words = self.log_tail().rpartition("+++ Testing aborted")[2]
        was_stopped = last_words.startswith(" by user") and "limit was reached" not in last_words
        return has_limit and not was_stopped

    def note_end(self, status: int) -> None:
        """Decide whether it starts again."""
        assert self.process
        self.process.returncode, self.process = status, None
        got_going = self._stats_time() != self._stats_at_start
        self.has_fuzzed |= got_going
        is_late = self._deadline is not None and time.monotonic() > self._deadline
        if (status == 0 and self._has_reached_a_limit()) or (is_late and self.has_fuzzed):
            return
        self._failed_starts = 0 if got_going else self._failed_starts + 1
        allowed = _MOST_FAILED_STARTS if self.has_fuzzed else 1
        self.has_failed = status > 0 and self._failed_starts >= allowed
        if not self.has_failed:
            pause = min(2 ** min(self._failed_starts, 10), _LONGEST_PAUSE_SECONDS)
            self.start_at = time.monotonic() + pause
