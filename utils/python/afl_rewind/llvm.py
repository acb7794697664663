"""Finding LLVM's tools, which distributions install with their version in the name."""

import shutil

from .command import CommandError

_VERSIONS = range(30, 13, -1)


def llvm_tool(name: str, version: int | None = None) -> str:
    """The tool of that version if it is installed; otherwise the default one, or the newest."""
    for candidate in (f"{name}-{version}", name, *(f"{name}-{other}" for other in _VERSIONS)):
        if path := shutil.which(candidate):
            return path
    raise CommandError(f"cannot find {name} on PATH\nhint: sudo apt-get install llvm")
