"""The command that runs a target once, on a copy of an input."""

import os
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .target import SANITIZER_VARIABLES, Target

LIBRARY_FOLDER = Path(__file__).parents[2]
HELPER = LIBRARY_FOLDER / "run-target"
FRESH_RUN = LIBRARY_FOLDER / "fresh-run"

# A campaign turns these off for speed. They change what a report says, not whether there is one.
_REPORTING = (
    "abort_on_error=1:malloc_context_size=30:"
    "handle_segv=1:handle_sigbus=1:handle_sigfpe=1:handle_sigill=1:handle_abort=1"
)


@dataclass(frozen=True)
class Launch:
    helper: list[str]  # With its options. It sets the stage, and executes the program.
    program: Path
    arguments: list[str]
    environment: dict[str, str]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="afl-run-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).absolute()


def _environment(target: Target, reporting: str) -> dict[str, str]:
    environment = dict(target.environment)
    for name in SANITIZER_VARIABLES:
        environment[name] = ":".join(filter(None, [environment.get(name), _REPORTING, reporting]))
    # Under a fork server, ReZZan would otherwise rely on frame pointers, which libc lacks.
    environment["REZZAN_OPTIONS"] += ":fast_unwind_on_fatal=0"
    return environment


def _fresh_run_options(target: Target, scratch: Path, seconds: float | None) -> list[str]:
    options = ["-o", str(scratch), *["-s"] * target.reads_stdin]
    if seconds:  # A run skips its sleeps only within its limit.
        options += ["-t", str(min(round(seconds * 1000), 2**31 - 1))]
    if target.draws:
        options += ["-d", str(target.draws)]
    if target.kept_folder:
        options += ["-k", f"{target.kept_folder}/"]
    if (memory := target.limits.get(resource.RLIMIT_AS, -1)) > 0:
        options += ["-m", str(memory >> 20)]
    return options


def prepare(
    target: Target, data: bytes, scratch: Path, reporting: str, seconds: float | None
) -> Launch:
    """Put a copy of the input into `scratch`. `reporting` overrides options of the sanitizers."""
    place = copy = scratch / "input" / target.input_name
    copy.parent.mkdir()
    copy.write_bytes(data)
    helper = [str(HELPER), "-C", str(target.cwd)]
    if fixed := target.fixed_input:
        place = fixed.parent.resolve() / fixed.name
        helper += ["-c", str(copy), "-f", str(place)]
    for number, limit in target.limits.items():
        # fresh-run needs more addresses than its target, and passes this limit on itself.
        if number != resource.RLIMIT_AS or not target.needs_fresh_run:
            helper += ["-l", f"{number}={limit}"]
    environment = _environment(target, reporting)
    for variable in [variable for variable in environment if variable.startswith("LD_")]:
        helper += ["-e", f"{variable}={environment.pop(variable)}"]
    name, *words = target.arguments
    words = [word.replace(target.placeholder, str(copy), 1) for word in words]
    if not target.needs_fresh_run:
        has_stdin = target.reads_stdin or target.is_persistent
        helper += ["-a", name, "-i", str(copy) if has_stdin else os.devnull]
        return Launch(
            helper, target.program, [str(copy)] if target.is_driver else words, environment
        )
    (scratch / "data").write_bytes(data)
    program = name if "/" in name else str(target.program)
    words = [
        *_fresh_run_options(target, scratch, seconds),
        str(scratch / "data"),
        str(place),
        program,
        *words,
    ]
    return Launch([*helper, "-i", os.devnull], FRESH_RUN, words, environment)
