"""Reading the output folder of a live or finished campaign."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from .command import CommandError

_STATS_LINE = re.compile(r"^[ \t]*(\w+)[ \t]*:[ \t]*(.*?)[ \t]*$", re.MULTILINE)


class CampaignError(CommandError):
    """The folder is not a campaign's, or lacks something that is needed."""


def read_text(path: Path) -> str:
    """A file in which control bytes are escaped, so that any line end is one."""
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")


def unescape(text: str) -> str:
    """Undo the \\xNN with which afl-fuzz writes control bytes and backslashes."""
    data = re.sub(rb"\\x([0-9a-f]{2})", lambda code: bytes([int(code[1], 16)]), os.fsencode(text))
    return os.fsdecode(data)


def read_stats(path: Path) -> dict[str, str]:
    """The `key : value` lines of a statistics file; empty if it does not exist yet."""
    try:
        return dict(_STATS_LINE.findall(read_text(path)))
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

    def engine_pid(self) -> int | None:
        """The engine that holds its lock on the folder. Trying the lock could make one fail."""
        if not self.folder.exists():
            return None
        status = self.folder.stat()
        held = f"{os.major(status.st_dev):02x}:{os.minor(status.st_dev):02x}:{status.st_ino}"
        found = re.search(rf"^\d+: FLOCK .* (\d+) {held} ", Path("/proc/locks").read_text(), re.M)
        return int(found[1]) if found else None

    def is_running(self) -> bool:
        return self.engine_pid() is not None

    def findings(self, kind: str) -> list[Path]:
        """The `crashes` or `hangs`, with those in KIND.DATE, where a resume has moved them."""
        earlier = sorted(path.name for path in self.folder.glob(f"{kind}.*"))
        return [path for folder in (kind, *earlier) for path in self.inputs(folder)]

    def inputs(self, subfolder: str) -> list[Path]:
        """The test cases in a subfolder such as `queue` or `crashes`, in order of their names."""
        folder = self.folder / subfolder
        if not folder.is_dir():
            return []
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_file()]
        return [folder / name for name in sorted(names) if name != "README.txt" and name[0] != "."]


def _is_instance(folder: Path) -> bool:
    names = ("cmdline", "fuzzer_setup", "fuzzer_stats", "profile_stats")
    return any(os.path.isfile(folder / name) for name in names)


def instances_in(out: Path) -> list[Instance]:
    return [Instance(folder) for folder in sorted(out.glob("*")) if _is_instance(folder)]


def instance_holding(path: Path) -> Instance | None:
    """The instance in one of whose subfolders a file lies."""
    folders = (*Path(os.path.abspath(path)).parents[1:4], *path.resolve().parents[1:4])
    return next((Instance(folder) for folder in folders if _is_instance(folder)), None)


def find_instances(out: Path) -> list[Instance]:
    """The instances in OUT, or the one instance if given OUT/NAME."""
    if not out.is_dir():
        raise CampaignError(f"'{out}' is not a folder; name the one given to afl-fuzz with -o")
    if _is_instance(out):
        return [Instance(out)]
    instances = instances_in(out)
    if not instances:
        raise CampaignError(f"'{out}' holds no campaign; name the folder given to afl-fuzz with -o")
    return instances
