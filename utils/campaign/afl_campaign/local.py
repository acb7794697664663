"""Keeping instances running on this machine. A Slurm task does the same for its one instance."""

import os
import shutil
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from afl_rewind.command import CommandError

from .member import Member
from .plan import Plan
from .processes import adopt_orphans, end_orphans

_TICK_SECONDS = 0.1
_SHOW_SECONDS = 2
_STOP_SECONDS = 60
_ORPHAN_SECONDS = 2
_STALE_LOCK_SECONDS = 10


def _remove_stale_lock(out: Path) -> None:
    """An engine that is killed while it picks a core makes every later one wait for ever."""
    lock = out / ".affinity_lock"
    with suppress(FileNotFoundError):
        if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
            lock.unlink()


class Manager:
    def __init__(self, plan: Plan, indexes: Sequence[int], tell: Callable[[str], None]) -> None:
        self._plan, self._tell = plan, tell
        self._members = [Member(plan, index) for index in indexes]
        self._is_stopping = False

    def _ask_to_stop(self, *_: object) -> None:
        self._is_stopping = True

    def _reap(self) -> None:
        by_pid = {member.process.pid: member for member in self._members if member.process}
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if member := by_pid.get(ended[0]):
                    member.note_end(os.waitstatus_to_exitcode(ended[1]))
                    self._announce(member)

    def _announce(self, member: Member) -> None:
        if self._is_stopping:
            member.has_failed = False
        elif member.start_at is not None:
            self._tell(f"{member.instance.name} has ended, and starts again; see {member.log}")
        elif member.has_failed and member.has_fuzzed:
            self._tell(f"{member.instance.name} cannot start any more; see {member.log}")
        elif member.has_failed:
            self._is_stopping = True  # The arguments or the target are wrong.

    def _keep_running(self, show: Callable[[], None]) -> None:
        show_at = 0.0
        while not self._is_stopping and any(
            m.process or m.start_at is not None for m in self._members
        ):
            now = time.monotonic()
            for member in self._members:
                if member.start_at is not None and member.start_at <= now:
                    member.start()
            if now >= show_at:
                _remove_stale_lock(self._plan.out)
                for member in self._members:
                    member.bound_log()
                show()
                show_at = time.monotonic() + _SHOW_SECONDS
            time.sleep(_TICK_SECONDS)
            self._reap()

    def _stop(self) -> None:
        self._is_stopping = True
        for member in self._members:
            member.send(signal.SIGTERM)
            member.send(signal.SIGCONT)
        deadline = time.monotonic() + _STOP_SECONDS
        while any(member.process for member in self._members):
            for member in self._members if time.monotonic() > deadline else ():
                member.send(signal.SIGKILL)
            time.sleep(_TICK_SECONDS)
            self._reap()
        end_orphans(_ORPHAN_SECONDS)
        for member in self._members:
            if member.temporary:
                shutil.rmtree(member.temporary, ignore_errors=True)

    def run(self, show: Callable[[], None] = lambda: None) -> None:
        """Returns when all instances have ended by themselves, or a signal has stopped them."""
        adopt_orphans()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._ask_to_stop)
        try:
            self._keep_running(show)
        finally:
            self._stop()
        for member in self._members:
            if member.has_failed:
                name = member.instance.folder.name
                raise CommandError(f"{name} cannot start; {member.log} ends:\n{member.log_tail()}")
