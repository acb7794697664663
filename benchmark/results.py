"""The file of results, which holds every measurement and is saved after each one."""

import json
import os
import platform
import re
import shlex
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from afl_rewind.command import CommandError

from .toolchain import ROOT, stock_bin

FORMAT = 1

Values = dict[str, float | str]


@dataclass(frozen=True)
class Key:
    section: str
    target: str
    config: str
    trial: int


def _said(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:
        return ""


def describe_invocation(arguments: Sequence[str]) -> dict[str, str]:
    words = shlex.join(word for word in arguments if word != "--publish")
    return {
        "command": "make bench" + (f" ARGS={shlex.quote(words)}" if words else ""),
        "date": time.strftime("%Y-%m-%d"),
        "commit": _said("git", "-C", ROOT, "describe", "--always", "--dirty") or "unknown",
    }


def describe_machine() -> dict[str, str]:
    def first(pattern: str, text: str) -> str:
        found = re.search(pattern, text)
        return found[1] if found else "unknown"

    cpu = Path("/proc/cpuinfo").read_text()
    virtual = ", virtual" if " hypervisor" in cpu else ""
    return {
        "processor": first(r"model name\s*: (.*)", cpu),
        "cores": f"{len(os.sched_getaffinity(0))}{virtual}",
        "kernel": first(r"^([\d.]+)", platform.release()),
        "locale": first(r'LC_MESSAGES="?([^"\n]+)', _said("locale")),
        "engine": first(r"afl-fuzz\+\+([\w.]+)", _said(stock_bin() / "afl-fuzz", "-h")),
    }


def _rounded(values: Values) -> Values:
    return {name: float(f"{v:.6g}") if isinstance(v, float) else v for name, v in values.items()}


@dataclass
class Results:
    machine: dict[str, str]
    # Each invocation that added measurements: its command, date and commit.
    invocations: list[dict[str, str]] = field(default_factory=list)
    # A measurement that failed has the one value "error".
    measurements: dict[Key, Values] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = json.loads(path.read_text())
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']}, not {FORMAT}")
            measurements = {Key(**row["key"]): row["values"] for row in saved["measurements"]}
            return cls(saved["machine"], saved["invocations"], measurements)
        except (ValueError, KeyError, TypeError) as error:
            raise CommandError(f"{path} does not hold benchmark results: {error}") from None

    def save(self, path: Path) -> None:
        """Writes a measurement a line, so that two files can be compared and searched."""
        rows = [{"key": asdict(k), "values": _rounded(v)} for k, v in self.measurements.items()]
        head = {"format": FORMAT, "machine": self.machine, "invocations": self.invocations}
        partial = path.with_suffix(".partial")
        opening = json.dumps(head, indent=1).removesuffix("\n}")
        lines = ",\n".join(f"  {json.dumps(row)}" for row in rows)
        partial.write_text(f'{opening},\n "measurements": [\n{lines}\n ]\n}}\n')
        partial.replace(path)

    def forget(self, keys: Iterable[Key]) -> None:
        """Drop these measurements and their other trials."""
        dropped = {replace(key, trial=0) for key in keys}
        kept = self.measurements.items()
        self.measurements = {k: v for k, v in kept if replace(k, trial=0) not in dropped}

    def trials(self, section: str, target: str, config: str) -> list[Values]:
        return [
            values
            for key, values in self.measurements.items()
            if (key.section, key.target, key.config) == (section, target, config)
            and "error" not in values
        ]

    def numbers(self, section: str, target: str, config: str, name: str) -> list[float]:
        return [float(v[name]) for v in self.trials(section, target, config) if name in v]

    def by_trial(self, section: str, target: str, config: str, name: str) -> dict[int, float]:
        return {
            key.trial: float(values[name])
            for key, values in self.measurements.items()
            if (key.section, key.target, key.config) == (section, target, config) and name in values
        }

    def targets(self, section: str) -> list[str]:
        return list(dict.fromkeys(k.target for k in self.measurements if k.section == section))

    def configs(self, section: str) -> list[str]:
        return list(dict.fromkeys(k.config for k in self.measurements if k.section == section))

    def errors(self) -> dict[Key, str]:
        return {key: str(v["error"]) for key, v in self.measurements.items() if "error" in v}
