"""Small programs, compiled file by file into the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .toolchain import STOCK, Flavor, digest

SOURCES = Path(__file__).resolve().parent / "sources"


@dataclass(frozen=True)
class Unit:
    """One source file."""

    path: Path
    flags: tuple[str, ...] = ()
    # The file of a Debian package that it needs, and that package.
    needs: tuple[str, str] | None = None

    def compile(self, flavor: Flavor) -> Path:
        inputs = [*([cache.packaged(*self.needs)] if self.needs else []), self.path]
        key = digest(*inputs, SOURCES / "process.h", flavor.compile_key())
        with cache.folder(
            f"objects-{flavor.name}/{self.path.stem}-{digest(*self.flags)}", key
        ) as path:
            output = path / "unit.o"
            command = [_compiler([self]), "-O2", "-w", *self.flags, "-c", str(self.path)]
            cache.once(path, "compiled", "", lambda: flavor.run([*command, "-o", output], path))
            return output


def _compiler(units: Sequence[Unit]) -> str:
    is_cxx = any(unit.path.suffix == ".cc" for unit in units)
    return "afl-clang-fast++" if is_cxx else "afl-clang-fast"


def link(name: str, flavor: Flavor, units: Sequence[Unit], *more: str | Path) -> Path:
    """`more` holds flags, and the paths of libraries whose change calls for a new link."""
    inputs = [*(unit.compile(flavor) for unit in units), *more]
    with cache.folder(f"programs-{flavor.name}/{name}", digest(*inputs, flavor.link_key())) as path:
        command = [_compiler(units), *map(str, inputs), "-lm", "-o", name]
        cache.once(path, "linked", "", lambda: flavor.run(command, path))
        return path / name


def replay_mutator() -> Path:
    source = SOURCES / "replay_mutator.c"
    with cache.folder("replay-mutator", digest(source)) as path:
        command = ["cc", "-O2", "-shared", "-fPIC", str(source), "-o", "replay.so"]
        cache.once(path, "linked", "", lambda: STOCK.run(command, path))
        return path / "replay.so"
