"""Reading the output folder of a live or finished campaign."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .command import CommandError

_STATS_LINE = re.compile(r"^(\w+) *: ?(.*)$", re.MULTILINE)


class CampaignError(CommandError):
    """The folder is not a campaign's, or lacks something that is needed."""


def read_stats(path: Path) -> dict[str, str]:
    """The `key : value` lines of a statistics file; empty if it does not exist yet."""
    try:
        return dict(_STATS_LINE.findall(os.fsdecode(path.read_bytes())))
    except FileNotFoundError:
        return {}


@dataclass(frozen=True)
class Instance:
    """The folder OUT/NAME of one afl-fuzz."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def engine_stats(self) -> dict[str, str]:
        return read_stats(self.folder / "fuzzer_stats")

    def profile_stats(self) -> dict[str, str]:
        return read_stats(self.folder / "profile_stats")

    def is_running(self) -> bool:
        """Whether an engine holds its lock on the folder. Trying the lock could make one fail."""
        status = self.folder.stat()
        held = f" {os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino} "
        locks = Path("/proc/locks").read_text().splitlines()
        return any("FLOCK" in lock and held in lock for lock in locks)

    def inputs(self, subfolder: str) -> list[Path]:
        """The test cases in a subfolder such as `queue` or `crashes`, in order of their names."""
        folder = self.folder / subfolder
        if not folder.is_dir():
            return []
        return sorted(
            path for path in folder.iterdir() if path.is_file() and path.name != "README.txt"
        )


def _is_instance(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("cmdline", "fuzzer_stats", "profile_stats"))


def find_instances(out: Path) -> list[Instance]:
    """The instances in OUT, or the one instance if given OUT/NAME."""
    if not out.is_dir():
        raise CampaignError(f"'{out}' is not a folder; name the one given to afl-fuzz with -o")
    if _is_instance(out):
        return [Instance(out)]
    instances = [Instance(folder) for folder in sorted(out.iterdir()) if _is_instance(folder)]
    if not instances:
        raise CampaignError(f"'{out}' holds no campaign; name the folder given to afl-fuzz with -o")
    return instances
