"""Usage: install|uninstall, with PREFIX, DESTDIR and BUILD in the environment.

A manifest in the installed tree lists its files. Only those are ever replaced or removed: our
commands have the names of AFL++'s, and must not overwrite the engine that they need.
"""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from afl_rewind.command import CommandError, run

BUILD = Path(os.environ.get("BUILD", "build"))
MANIFEST = Path("lib/afl-rewind/manifest")
DOCS = Path("share/doc/afl-rewind")


def contents() -> dict[Path, Path]:
    """The files to install, by their place below the prefix."""

    def below(*folders: Path) -> list[Path]:
        found = (path for folder in folders for path in sorted(folder.rglob("*")))
        return [path for path in found if not path.is_dir() and "__pycache__" not in path.parts]

    built = {path.relative_to(BUILD): path for path in below(BUILD / "bin", BUILD / "lib")}
    manual = [Path("LICENSE"), *Path().glob("README.md"), *below(Path("docs"))]
    return built | {DOCS / path: path for path in manual}


def _installed(prefix: Path) -> set[Path]:
    manifest = prefix / MANIFEST
    return set(map(Path, manifest.read_text().splitlines())) if manifest.exists() else set()


def _record(prefix: Path, places: Iterable[Path]) -> None:
    (prefix / MANIFEST).parent.mkdir(parents=True, exist_ok=True)
    (prefix / MANIFEST).write_text("".join(f"{place}\n" for place in sorted(places)))


def _remove(prefix: Path, places: Iterable[Path]) -> None:
    """Remove files, and the folders of our own that this empties."""
    for place in places:
        (prefix / place).unlink(missing_ok=True)
        for folder in place.parents:
            if "afl-rewind" in folder.parts:
                with suppress(OSError):
                    (prefix / folder).rmdir()


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    # A new file, since a running campaign may have the old one mapped.
    destination.unlink(missing_ok=True)
    shutil.copyfile(source, destination, follow_symlinks=False)
    if not source.is_symlink():
        destination.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)


def install(prefix: Path) -> None:
    files, earlier = contents(), _installed(prefix)
    for place in sorted(files.keys() - earlier):
        if os.path.lexists(prefix / place):
            raise CommandError(
                f"{prefix / place} exists and is not part of afl-rewind; nothing was installed\n"
                "hint: choose a PREFIX that holds no AFL++, such as /opt/afl-rewind"
            )
    _remove(prefix, earlier - files.keys())
    # The manifest comes first, so that an interrupted installation can be repeated or removed.
    _record(prefix, files)
    for place, source in files.items():
        copy(source, prefix / place)
    print(f"Installed in {prefix}. Put its bin folder on PATH, before AFL++'s.")


def uninstall(prefix: Path) -> None:
    if not (prefix / MANIFEST).exists():
        print(f"afl-rewind is not installed in {prefix}; nothing was removed.")
        return
    _remove(prefix, [*_installed(prefix), MANIFEST])
    print(f"Removed afl-rewind from {prefix}.")


def main() -> None:
    os.umask(0o022)
    prefix, stage = (os.path.expanduser(os.environ[name]) for name in ("PREFIX", "DESTDIR"))
    if not prefix and not stage:
        raise CommandError("PREFIX is empty; name a folder, such as /opt/afl-rewind")
    action = {"install": install, "uninstall": uninstall}[sys.argv[1]]
    action(Path(f"{stage}/{prefix}" if stage else prefix).absolute())


if __name__ == "__main__":
    run(main, f"make {sys.argv[1]}")
