"""What llvm-cov makes of the merged profile."""

import json
import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from afl_rewind.command import CommandError
from afl_rewind.llvm import llvm_tool

from .build import Build

PROFILE, LCOV, HTML = "coverage.profdata", "coverage.lcov", "html"


@dataclass(frozen=True)
class Function:
    name: str
    file: str
    line: int
    lines: int


def prepare_folder(folder: Path) -> None:
    """Only an earlier report is ever replaced."""
    if not (folder / PROFILE).exists():
        for name in (LCOV, HTML):
            if os.path.lexists(folder / name):
                raise CommandError(
                    f"'{folder / name}' exists, and is no part of an earlier report\n"
                    "hint: choose another folder with -o"
                )
    folder.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class Reports:
    build: Build
    folder: Path

    def _llvm_cov(self, action: str, *options: str) -> bytes:
        first, *others = self.build.objects
        objects = [str(first), *(f"--object={path}" for path in others)]
        profile = f"--instr-profile={self.folder / PROFILE}"
        return self.build.run_tool("llvm-cov", action, profile, *options, *objects)

    def write_files(self) -> None:
        (self.folder / LCOV).write_bytes(self._llvm_cov("export", "--format=lcov"))
        shutil.rmtree(self.folder / HTML, ignore_errors=True)
        self._llvm_cov(
            "show",
            "--format=html",
            f"--output-dir={self.folder / HTML}",
            f"--Xdemangler={llvm_tool('llvm-cxxfilt', self.build.llvm_version)}",
            "--show-branches=count",
            "--show-instantiations=false",
        )

    def table(self) -> str:
        narrow = ["--show-region-summary=false", "--show-branch-summary=false"]
        header, *rows = os.fsdecode(self._llvm_cov("report", *narrow)).rstrip().split("\n")
        # Its rules keep the width of the columns that were left out.
        return "\n".join([header, *(row if row.strip("-") else row[: len(header)] for row in rows)])

    def export(self) -> dict[str, Any]:
        text = os.fsdecode(self._llvm_cov("export", "--skip-expansions"))
        return dict(json.loads(text)["data"][0])

    def unreached(self, export: dict[str, Any]) -> list[Function]:
        """The largest first. A template or an inline function is reached if any copy of it is."""
        copies = defaultdict(list)
        for function in export["functions"]:
            line, column, last_line, _, _, file, *_ = function["regions"][0]
            copies[function["filenames"][file], line, column, last_line].append(function)
        missed = {
            place: same for place, same in copies.items() if not any(f["count"] for f in same)
        }
        # The name of a static function follows that of its file.
        symbols = [same[0]["name"].replace(";", ":").rpartition(":")[2] for same in missed.values()]
        names = self.build.run_tool("llvm-cxxfilt", text="".join(f"{name}\n" for name in symbols))
        functions = [
            Function(name, file, line, last_line - line + 1)
            for name, (file, line, _, last_line) in zip(
                os.fsdecode(names).split("\n"), missed, strict=False
            )
        ]
        return sorted(
            functions, key=lambda function: (-function.lines, function.file, function.line)
        )
