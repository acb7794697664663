"""What Python's library lacks for owning processes."""

import ctypes
import fcntl
import os
import select
import signal
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_FLOCK = struct.Struct("hhqqi")
_libc = ctypes.CDLL(None)


def end_with_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)


def adopt_orphans() -> None:
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_orphans(grace_seconds: float) -> None:
    """Kill what is left of our descendants, after a time in which supervisors can clean up."""
    deadline = time.monotonic() + grace_seconds
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if time.monotonic() > deadline:
                for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
                    os.kill(int(pid), signal.SIGKILL)
            time.sleep(0.02)


def try_lock(path: Path) -> IO[bytes] | None:
    """Lock a file for as long as the result is open. No child inherits this kind of lock."""
    file = path.open("ab")
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file


def lock_holder(path: Path) -> int | None:
    """Its pid, which is 0 or less if it runs on another machine or in another container."""
    if not path.exists():
        return None
    with path.open("rb") as file:
        question = _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0).ljust(32, b"\0")
        kind, *_, pid = _FLOCK.unpack_from(fcntl.fcntl(file, fcntl.F_GETLK, question))
    return None if kind == fcntl.F_UNLCK else int(pid)


def terminate_and_wait(pids: list[int]) -> None:
    handles = []
    for pid in pids:
        with suppress(ProcessLookupError):
            handles.append(os.pidfd_open(pid))
            signal.pidfd_send_signal(handles[-1], signal.SIGTERM)
            signal.pidfd_send_signal(handles[-1], signal.SIGCONT)
    for handle in handles:
        ended = select.poll()
        ended.register(handle, select.POLLIN)
        ended.poll()
        os.close(handle)
