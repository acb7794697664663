"""The file OUT/NAME/profile, as docs/profile-mode.md describes it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from afl_rewind.campaign import CampaignError, read_text, unescape

FORMAT_VERSION = 1
_FIRST_LINE = re.compile(r"afl-rewind profile version (\d{1,9})")


@dataclass(frozen=True)
class Event:
    seconds: float
    mode: str
    reason: str


@dataclass(frozen=True)
class Global:
    bytes: int
    changed_bytes: int
    name: str
    library: str


@dataclass(frozen=True)
class File:
    kind: str
    bytes: int
    path: str


@dataclass(frozen=True)
class Syscall:
    action: str
    count: int
    name: str


@dataclass(frozen=True)
class Frame:
    function: str  # Or +OFFSET in the module.
    module: str
    line: int
    file: str | None


@dataclass(kw_only=True)
class Scene:
    """Where the target stood. A profile need not say."""

    code: str | None = None
    call: str | None = None
    stack: list[Frame] = field(default_factory=list)


@dataclass
class Bail(Scene):
    count: int
    syscall: str | None
    reason: str


@dataclass
class Profile:
    history: list[Event] = field(default_factory=list)
    facts: dict[str, int] = field(default_factory=dict)
    time: dict[str, int] = field(default_factory=dict)
    snapshot: Scene | None = None
    globals: list[Global] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    syscalls: list[Syscall] = field(default_factory=list)
    bails: list[Bail] = field(default_factory=list)


def _columns(line: str, count: int) -> list[str]:
    """Only the last column may hold spaces."""
    columns = re.split(" +", line.lstrip(" "), maxsplit=count - 1)
    return list(map(unescape, columns))


def _optional(text: str) -> str | None:
    return None if text == "-" else text


def _scene(profile: Profile, label: str) -> Scene:
    if label == "snapshot":
        profile.snapshot = profile.snapshot or Scene()
        return profile.snapshot
    if not 1 <= int(label) <= len(profile.bails):
        raise ValueError(label)
    return profile.bails[int(label) - 1]


def _add_row(profile: Profile, section: str, line: str) -> None:
    """Raises ValueError for a malformed row. Skips the sections that later releases add."""
    if section == "[history]":
        seconds, mode, reason = _columns(line, 3)
        profile.history.append(Event(float(seconds), mode, reason))
    elif section == "[facts]":
        name, value = _columns(line, 2)
        profile.facts[name] = int(value)
    elif section == "[globals]":
        size, changed, name, library = _columns(line, 4)
        profile.globals.append(Global(int(size), int(changed), name, library))
    elif section == "[files]":
        kind, size, path = _columns(line, 3)
        profile.files.append(File(kind, int(size), path))
    elif section == "[syscalls]":
        action, count, name = _columns(line, 3)
        profile.syscalls.append(Syscall(action, int(count), name))
    elif section == "[bails]":
        count, name, reason = _columns(line, 3)
        profile.bails.append(Bail(int(count), _optional(name), reason))
    elif section == "[time]":
        name, value = _columns(line, 2)
        profile.time[name] = int(value)
    elif section == "[scenes]":
        label, code, call = _columns(line, 3)
        scene = _scene(profile, label)
        scene.code, scene.call = code, _optional(call)
    elif section == "[stacks]":
        label, function, module, number, file = _columns(line, 5)
        _scene(profile, label).stack.append(Frame(function, module, int(number), _optional(file)))


def read_profile(path: Path) -> Profile:
    first, *lines = read_text(path).split("\n")
    version = _FIRST_LINE.fullmatch(first.strip())
    if not version:
        raise CampaignError(f"'{path}' is not a profile: its first line names no format version")
    if int(version[1]) != FORMAT_VERSION:
        raise CampaignError(
            f"'{path}' has format version {version[1]}, and this afl-profile reads version "
            f"{FORMAT_VERSION}; use the one that came with that afl-fuzz"
        )
    profile, section = Profile(), ""
    for number, line in enumerate(lines, start=2):
        if line.startswith("["):
            section = line.strip()
        elif line.strip() and not line.startswith("#"):
            try:
                _add_row(profile, section, line if section == "[files]" else line.rstrip())
            except ValueError:
                raise CampaignError(f"'{path}', line {number}: bad row in {section}") from None
    return profile
