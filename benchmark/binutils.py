"""Unmodified GNU binutils from Debian's source package, built by its own configure and make."""

import os
from pathlib import Path

from . import cache
from .toolchain import STOCK, Flavor, digest

TARBALL = "/usr/src/binutils/binutils-2.40.tar.xz"
PROGRAMS = {
    "readelf": "binutils/readelf",
    "objdump": "binutils/objdump",
    "nm": "binutils/nm-new",
    "size": "binutils/size",
    "cxxfilt": "binutils/cxxfilt",
    "objcopy": "binutils/objcopy",
    "as": "gas/as-new",
}
CONFIGURE_OPTIONS = (
    "CC=afl-clang-fast",
    "CXX=afl-clang-fast++",
    "--disable-shared",
    "--disable-werror",
    "--disable-dependency-tracking",
    "--disable-libctf",
    # The programs must not depend on which optional libraries a machine happens to have.
    "--without-debuginfod",
    "--without-msgpack",
    "--without-zstd",
)


def _source(tarball: Path) -> Path:
    with cache.folder("binutils-source", digest(tarball)) as path:
        unpack = ["tar", "--no-same-owner", "--strip-components=1", "-xf", str(tarball)]
        cache.once(path, "unpacked", "", lambda: STOCK.run(unpack, path))
        return path


def _remove_objects(path: Path) -> None:
    """What configure found out is kept: that is a third of the work, and no pass changes it."""
    for pattern in ("*.o", "*.lo", "*.a", "*.la"):
        for file in path.rglob(pattern):
            file.unlink()


def build(flavor: Flavor, jobs: int | None = None) -> dict[str, Path]:
    """Bring the cached build up to date, and return its programs by name."""
    tarball = cache.packaged(TARBALL, "binutils-source")
    configure = [str(_source(tarball) / "configure"), *CONFIGURE_OPTIONS]
    make = ["make", f"-j{jobs or len(os.sched_getaffinity(0))}", "MAKEINFO=true"]
    with cache.folder(f"binutils-{flavor.name}", digest(tarball, *configure)) as path:
        programs = {name: path / place for name, place in PROGRAMS.items()}

        def link() -> None:
            # Objects that exist are kept, so after the first time this only links.
            for program in programs.values():
                program.unlink(missing_ok=True)
            flavor.run([*make, "all-binutils", "all-gas"], path)

        compile_key = flavor.compile_key()
        cache.once(path, "configured", "", lambda: flavor.run(configure, path))
        cache.once(path, "cleaned", compile_key, lambda: _remove_objects(path))
        cache.once(path, "linked", compile_key + flavor.link_key(), link)
        return programs
