"""The commands under comparison, and the ways of compiling a target with them."""

import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from afl_rewind.command import CommandError

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("BUILD", "build")).resolve()
BIN = BUILD / "bin"
LIB = BUILD / "lib/afl-rewind"

# Settings of the caller's that would change what is built or how it runs.
FOREIGN_PREFIXES = ("AFL_", "__AFL", "REZZAN_", "ASAN_", "LSAN_", "MSAN_", "UBSAN_", "MAKE")
FOREIGN_NAMES = {"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MFLAGS", "LD_PRELOAD"}


@cache
def stock_bin() -> Path:
    """The folder of the installed AFL++: the first on PATH that is no copy of ours."""
    for entry in os.get_exec_path():
        found = shutil.which("afl-fuzz", path=entry)
        if found and not (Path(found).resolve().parent.parent / "lib/afl-rewind").is_dir():
            return Path(entry)
    raise CommandError("AFL++ is not installed; run `make deps`")


def environment(first_on_path: Path, settings: Mapping[str, str]) -> dict[str, str]:
    clean = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(FOREIGN_PREFIXES) and name not in FOREIGN_NAMES
    }
    return clean | {"PATH": os.pathsep.join([str(first_on_path), *os.get_exec_path()]), **settings}


def digest(*parts: str | Path) -> str:
    """A short hash of strings and of the contents of files."""
    state = hashlib.sha256()
    for part in parts:
        state.update(part.read_bytes() if isinstance(part, Path) else os.fsencode(part))
        state.update(b"\0")
    return state.hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Flavor:
    """One way of compiling a target."""

    name: str
    settings: Mapping[str, str]

    @property
    def is_ours(self) -> bool:
        return "AFL_USE_REZZAN" in self.settings

    def environment(self) -> dict[str, str]:
        # Build systems run the tools that they compile, and those leak.
        quiet = {"AFL_QUIET": "1", "ASAN_OPTIONS": "detect_leaks=0"}
        return environment(BIN if self.is_ours else stock_bin(), {**quiet, **self.settings})

    def compile_key(self) -> str:
        """Changes with the compiler, its flags or the pass, but not with the checkout's path."""
        probe = ["afl-clang-fast", "-###", "-c", "-x", "c", os.devnull]
        try:
            plan = subprocess.run(
                probe, env=self.environment(), cwd="/", capture_output=True, check=True
            )
        except subprocess.CalledProcessError as error:
            raise CommandError(
                f"cannot compile for {self.name}: {os.fsdecode(error.stderr)}"
            ) from None
        flags = os.fsdecode(plan.stderr).replace(str(BUILD), "")
        return digest(flags, *self.settings.values(), *self._own_files("*pass*"))

    def link_key(self) -> str:
        """Changes with the sanitizer's runtime, or with the way in which it is linked."""
        return digest(*self._own_files("*rezzan*"), *([BIN / "afl-cc"] if self.is_ours else []))

    def _own_files(self, pattern: str) -> list[Path]:
        if not self.is_ours:
            return []
        files = sorted(path for path in LIB.glob(pattern) if path.is_file())
        if not files:
            raise CommandError(f"ReZZan is not built in {LIB}; run `make`")
        return files

    def run(self, command: Sequence[str | Path], folder: Path) -> None:
        """Run one step of a build in `folder`, appending its output to the log there."""
        words = [str(word) for word in command]
        log = folder / "build.log"
        with log.open("ab") as output:
            status = subprocess.call(
                words,
                cwd=folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        if status:
            tail = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
            raise CommandError(f"`{shlex.join(words)}` failed; {log} ends with:\n{tail}")


STOCK = Flavor("stock", {})
ASAN = Flavor("asan", {"AFL_USE_ASAN": "1"})
REZZAN = Flavor("rezzan", {"AFL_USE_REZZAN": "1"})
LITE = Flavor("lite", {"AFL_USE_REZZAN": "lite"})
