"""Build folders that outlive the checkout, and that several commands may use at once."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from afl_rewind.command import CommandError


def cache_root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("BENCH_CACHE") or Path(base, "afl-rewind")).absolute()


def packaged(path: str, package: str) -> Path:
    """A file that a Debian package provides."""
    if not os.path.exists(path):
        raise CommandError(f"{path} is missing; install {package}, or run `make deps`")
    return Path(path)


def _holds(stamp: Path, key: str) -> bool:
    return stamp.exists() and stamp.read_text() == key


@contextmanager
def folder(name: str, key: str) -> Iterator[Path]:
    """Lock the cached folder `name`, and empty it if it was made for another key."""
    path = cache_root() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(path.name + ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = path / ".key"
        if not _holds(stamp, key):
            if stamp.exists():
                shutil.rmtree(path)
            elif path.exists() and any(path.iterdir()):
                raise CommandError(f"{path} is in the way; move it, or set BENCH_CACHE")
            path.mkdir(exist_ok=True)
            stamp.write_text(key)
        yield path


def once(path: Path, step: str, key: str, action: Callable[[], object]) -> None:
    """Do `action` unless this step has been completed in the folder `path` with the same key."""
    stamp = path / f".{step}"
    if not _holds(stamp, key):
        stamp.unlink(missing_ok=True)
        action()
        stamp.write_text(key)
