"""How an instance was started: from our campaign_setup, or else from the engine's own files."""

import os
import re
import resource
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from .campaign import CampaignError, Instance, read_text, unescape

_FORMAT_VERSION = 1
_FIRST_LINE = re.compile(r"afl-rewind setup version (\d{1,9})")
_COMMAND_HEADING = "# command line:\n"
# What our afl-fuzz puts first in AFL_PRELOAD. It is of use only under the engine.
_OUR_PRELOAD = re.compile(r"^([^:]*/librewind\.so|/proc/\d+/fd/\d+)(:|$)")


@dataclass
class Record:
    command: list[str] = field(default_factory=list)  # Of afl-fuzz, from its name on.
    folder: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)
    covered: list[str] = field(default_factory=list)  # Patterns of names: unset if not recorded.
    withheld: list[str] = field(default_factory=list)  # Names whose values looked like secrets.
    limits: dict[int, int] = field(default_factory=dict)
    pid: int = 0
    time: int = 0


def _add_line(record: Record, key: str, value: str) -> None:
    """Raises ValueError for a malformed line. Skips the keys that later releases add."""
    if "\0" in value:
        raise ValueError(value)
    if key == "command":
        record.command = shlex.split(value)
    elif key == "folder":
        record.folder = Path(value)
    elif key == "variable":
        name, setting = value.split("=", 1)
        record.variables[name] = setting
    elif key == "covers":
        record.covered.append(value)
    elif key == "withheld":
        record.withheld.append(value)
    elif key == "limit":
        name, limit = value.split()
        if (number := getattr(resource, f"RLIMIT_{name.upper()}", None)) is not None:
            record.limits[number] = int(limit)
    elif key in ("pid", "time"):
        setattr(record, key, int(value))


def _read_ours(path: Path) -> Record:
    def damaged(problem: str) -> CampaignError:
        return CampaignError(f"'{path}' {problem}\nhint: delete it to use what AFL++ has recorded")

    first, *lines = read_text(path).strip().split("\n")
    version = _FIRST_LINE.fullmatch(first.strip())
    if not version:
        raise damaged("is damaged: its first line names no format version")
    if int(version[1]) != _FORMAT_VERSION:
        raise damaged(f"has format version {version[1]}, and this release reads {_FORMAT_VERSION}")
    if lines[-1:] != ["end"]:
        raise damaged("is cut short: its last line is not 'end'")
    record = Record()
    for number, line in enumerate(lines, start=2):
        key, _, value = line.lstrip().partition(" ")
        try:
            _add_line(record, key, unescape(value.lstrip(" ")))
        except ValueError:
            raise damaged(f"is damaged in line {number}") from None
    if not record.command:
        raise damaged("is damaged: it holds no command")
    return record


def _engine_text(path: Path) -> str:
    """The engine escapes nothing, so only its first line tells whether line ends were converted."""
    text = os.fsdecode(path.read_bytes()).removeprefix("\ufeff") if path.exists() else ""
    if "\0" in text:
        raise CampaignError(f"'{path}' is damaged: it is not plain text")
    return text.replace("\r\n", "\n") if text.partition("\n")[0].endswith("\r") else text


def _read_engines(instance: Instance) -> Record:
    path = instance.folder / "fuzzer_setup"
    head, _, command = _engine_text(path).partition(_COMMAND_HEADING)
    variables = dict(re.findall(r"^(\w+)=(.*)$", head, re.MULTILINE))
    preload = variables.get("AFL_PRELOAD", "")
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise CampaignError(f"'{path}' is damaged: {error}") from None
    if words and _OUR_PRELOAD.match(preload):
        words[1:1] = ["-P", "profile"]
        variables["AFL_PRELOAD"] = _OUR_PRELOAD.sub("", preload)
    # cmdline has an argument on each line, so it cannot tell which of them hold a newline.
    if not words and (target := _engine_text(instance.folder / "cmdline").removesuffix("\n")):
        words = ["afl-fuzz", "--", *target.split("\n")]
    return Record(command=words, variables=variables)


def _is_left_over(record: Record, stats: dict[str, str]) -> bool:
    """Whether an afl-fuzz that writes no record has used the folder since."""
    updated = stats.get("last_update", "")
    is_older = updated.isdecimal() and record.time < int(updated)
    return is_older and stats.get("fuzzer_pid", str(record.pid)) != str(record.pid)


def read_record(instance: Instance) -> Record:
    path = instance.folder / "campaign_setup"
    if path.exists():
        record = _read_ours(path)
        if not _is_left_over(record, instance.engine_stats()):
            return record
    return _read_engines(instance)
