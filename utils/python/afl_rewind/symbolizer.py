"""Giving names and lines to the frames of a report.

A sanitizer could do that itself, but would load the debug information anew for each crash, and
under the target's limits.
"""

import json
import os
import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from .llvm import llvm_tool

_PLACE = r"\((?P<module>.+)\+(?P<offset>0x[0-9a-f]+)\)(?: \(BuildId: \w+\))? *$"
_RAW_FRAME = re.compile(rf" +#(?P<number>\d+) (?P<pc>0x[0-9a-f]+) +{_PLACE}")
_RAW_SUMMARY = re.compile(rf"(?P<head>SUMMARY: \w+: \S+) {_PLACE}")
# What follows the user's name in a copy or part of a function, bare or demangled. The optimizers
# make those, and so does ReZZan's pass of a libFuzzer harness.
_SUFFIXES = r"(?:\.(?:body|specialized|llvm|__uniq|cold|part|isra|constprop|lto_priv|\d+))+"
_COPY = re.compile(rf"(?:{_SUFFIXES}| \({_SUFFIXES}\))$")


def original_name(function: str) -> str:
    return _COPY.sub("", function)


class Symbolizer:
    """Keeps one llvm-symbolizer for each module, so that no path has to be quoted."""

    def __init__(self) -> None:
        self._processes: dict[Path, subprocess.Popen[bytes]] = {}
        self._known: dict[tuple[Path, str], list[tuple[str, str]]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            process.kill()
            process.communicate()

    def _ask(self, module: Path, offset: str) -> list[dict[str, object]]:
        if not os.path.isfile(module):
            return []
        if module not in self._processes:
            self._processes[module] = subprocess.Popen(
                [llvm_tool("llvm-symbolizer"), "--output-style=JSON", f"--obj={module}"],
                bufsize=0,
                env=os.environ | {"DEBUGINFOD_URLS": ""},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        process = self._processes[module]
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError, ValueError):
            process.stdin.write(f"{offset}\n".encode())
            return list(json.loads(os.fsdecode(process.stdout.readline())).get("Symbol", []))
        return []

    def _lookup(self, raw: re.Match[str], cwd: Path) -> list[tuple[str, str]]:
        """The function and position of an address, then of those that it is inlined into."""
        key = (cwd / raw["module"], raw["offset"])
        unknown = f"({raw['module']}+{raw['offset']})"

        def position(symbol: dict[str, object]) -> str:
            if not symbol["FileName"]:
                return unknown
            column = f":{symbol['Column']}" if symbol["Column"] else ""
            return f"{symbol['FileName']}:{symbol['Line']}{column}"

        with self._lock:
            if key not in self._known:
                found = [
                    (original_name(str(item["FunctionName"])), position(item))
                    for item in self._ask(*key)
                ]
                # What is inlined into the sanitizer's functions is of no use to the reader.
                if found and "instrumentation/rezzan/" in found[-1][1]:
                    found = found[-1:]
                self._known[key] = found or [("", unknown)]
            return self._known[key]

    def symbolize(self, text: str, cwd: Path) -> str:
        """`text` as the sanitizer would have written it. Relative modules are below `cwd`."""
        lines, number = [], 0
        for line in text.split("\n"):
            if raw := _RAW_FRAME.match(line):
                number = 0 if raw["number"] == "0" else number
                for function, position in self._lookup(raw, cwd):
                    name = f"in {function}" if function else ""
                    lines.append(f"    #{number} {raw['pc']} {name} {position}")
                    number += 1
            elif raw := _RAW_SUMMARY.match(line):
                function, position = self._lookup(raw, cwd)[0]
                lines.append(f"{raw['head']} {position}" + (f" in {function}" if function else ""))
            else:
                lines.append(line)
        return "\n".join(lines)
