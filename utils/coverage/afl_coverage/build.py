"""The build with source coverage: its files, and the tools that can read them."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from afl_rewind.command import CommandError, note
from afl_rewind.llvm import llvm_tool
from afl_rewind.target import Target, search_file

# With the last, counters live in the profile's file, and so survive a crash or _exit.
CONTINUOUS_FLAGS = "-mllvm -runtime-counter-relocation"
FLAGS = f"-fprofile-instr-generate -fcoverage-mapping {CONTINUOUS_FLAGS}"


@dataclass(frozen=True)
class Build:
    objects: list[Path]  # The executable and libraries that have coverage.
    llvm_version: int | None

    def run_tool(self, name: str, *arguments: str | Path, text: str = "") -> bytes:
        """The output of one of LLVM's tools. Its warnings are shown."""
        command = [llvm_tool(name, self.llvm_version), *arguments]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        complaints = done.stderr.decode(errors="replace").strip()
        if done.returncode:
            raise CommandError(f"{command[0]} failed: {complaints[-2000:]}")
        for line in complaints.splitlines()[:10]:
            note(f"{name}: {line}")
        return done.stdout

    def is_continuous(self) -> bool:
        """Whether it has CONTINUOUS_FLAGS. Without them, the bias is an alias of its default."""

        def relocates(path: Path) -> bool:
            symbols = self.run_tool("llvm-nm", "--quiet", "--defined-only", path)
            biases = re.findall(
                rb"^(\w+) \w __llvm_profile_counter_bias(?:_default)?$", symbols, re.M
            )
            return len(set(biases)) == 2

        return all(map(relocates, self.objects))


def _libraries(target: Target) -> list[Path]:
    listing = subprocess.run(
        ["ldd", target.program],
        cwd=target.cwd,
        env=target.environment | {"LD_PRELOAD": ""},
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
    ).stdout
    paths = re.findall(r"^\t(?:.* => )?(.*/.*) \(0x\w+\)$", listing, re.MULTILINE)
    return [target.cwd / path for path in paths]


def inspect_build(target: Target, more_objects: Sequence[Path]) -> Build:
    candidates = dict.fromkeys(
        p.resolve() for p in (target.program, *_libraries(target), *more_objects)
    )
    objects = [path for path in candidates if search_file(path, rb"__llvm_covmap\0")]
    if not objects:
        raise CommandError(
            f"'{target.arguments[0]}' was not built with source coverage\n"
            f"hint: build it with CC=clang CXX=clang++ and, in CFLAGS and CXXFLAGS, {FLAGS}"
        )
    # The format of a raw profile changes with nearly every release of LLVM.
    compiler = search_file(objects[0], rb"clang version \d+")
    return Build(objects, int(compiler.split()[-1]) if compiler else None)


def require_fit_for_peer(build: Build, target: Target) -> None:
    """Only the rewind runtime can be the peer, and it ends a server that has not exited."""
    if target.has_peer and not (target.has_fork_server and build.is_continuous()):
        raise CommandError(
            f"'{target.arguments[0]}' cannot be given the peer of this campaign's socket\n"
            f"hint: build it with CC=afl-cc CXX=afl-c++ and, in CFLAGS and CXXFLAGS, {FLAGS}"
        )
