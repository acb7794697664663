"""Usage: VERSION LLVM_VERSION. Writes a Debian package into the build folder.

Debian's afl++ owns the names in /usr/bin, so the tree goes below /opt. Only the commands that
AFL++ does not have are linked into /usr/bin.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from afl_rewind.command import CommandError, run

from .install import BUILD, DOCS, contents, copy

PREFIX = Path("opt/afl-rewind")
OWN_COMMANDS = ("afl-campaign", "afl-coverage", "afl-profile", "afl-run", "rezzan-*")

CONTROL = """\
Package: afl-rewind
Version: {version}
Architecture: amd64
Maintainer: {maintainer}
Installed-Size: {kib}
Depends: {engine}, clang-{llvm}, lld-{llvm}, llvm-{llvm}, python3 (>= 3.11), {libraries}
Recommends: libclang-rt-{llvm}-dev
Section: devel
Priority: optional
Description: AFL++ with a fast memory sanitizer and automatic persistent mode
 Adds the ReZZan sanitizer (AFL_USE_REZZAN=1) and process rewinding
 (afl-fuzz -P profile) to the installed AFL++. To use it, put
 /{prefix}/bin first on PATH.
"""


def _output(command: list[str], cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CommandError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def _engine_dependency(work: Path) -> str:
    """The packages of earlier distributions are built with another LLVM."""
    with suppress(CommandError):
        query = ["dpkg-query", "--show", "--showformat=${source:Upstream-Version}", "afl++"]
        if release := _output(query, work):
            return f"afl++ (>= {release})"
    return "afl++"


def _library_dependencies(work: Path, files: list[Path]) -> str:
    # dpkg-shlibdeps insists on being in a source package.
    (work / "debian").mkdir()
    (work / "debian/control").write_text("Source: afl-rewind\n")
    binaries = [
        str(path.relative_to(work))
        for path in files
        if path.suffix != ".o" and path.read_bytes().startswith(b"\x7fELF")
    ]
    return _output(["dpkg-shlibdeps", "-O", *binaries], work).removeprefix("shlibs:Depends=")


def _lay_out(root: Path) -> None:
    for place, source in contents().items():
        copy(source, root / ("usr" if place.is_relative_to(DOCS) else PREFIX) / place)
    (root / "usr" / DOCS / "copyright").symlink_to("LICENSE")
    (root / "usr/bin").mkdir()
    for pattern in OWN_COMMANDS:
        for command in (root / PREFIX / "bin").glob(pattern):
            (root / "usr/bin" / command.name).symlink_to("../.." / command.relative_to(root))


def main() -> None:
    os.umask(0o022)
    version, llvm = sys.argv[1:]
    name = os.environ.get("DEBFULLNAME", "afl-rewind")
    package = BUILD / f"afl-rewind_{version}_amd64.deb"
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        root = work / "root"
        _lay_out(root)
        (root / "DEBIAN").mkdir()
        files = [path for path in root.rglob("*") if path.is_file() and not path.is_symlink()]
        control = CONTROL.format(
            version=version,
            maintainer=f"{name} <{os.environ.get('DEBEMAIL', 'root@localhost')}>",
            kib=sum(path.stat().st_size for path in files) // 1024,
            engine=_engine_dependency(work),
            llvm=llvm,
            libraries=_library_dependencies(work, files),
            prefix=PREFIX,
        )
        (root / "DEBIAN/control").write_text(control)
        _output(
            ["dpkg-deb", "--root-owner-group", "--build", "root", str(package.absolute())], work
        )
    print(f"Made {package}. Install it with: sudo apt-get install {os.path.join('.', package)}")


if __name__ == "__main__":
    run(main, "make deb")
