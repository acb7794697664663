"""How an instance ran its target, worked out from its record."""

import mmap
import os
import re
import resource
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from .campaign import CampaignError, Instance
from .command import note
from .dialogue import SOCKET_VARIABLE
from .engine import EngineCommand, parse_engine_command
from .record import Record, read_record

SANITIZER_VARIABLES = tuple(
    f"{name}_OPTIONS" for name in ("REZZAN", "ASAN", "MSAN", "UBSAN", "LSAN", "TSAN")
)
# What the engine sets unless the user has, as far as it decides whether a run crashes.
_ENGINE_OPTIONS = {
    "ASAN_OPTIONS": "allocator_may_return_null=1:detect_leaks=0:detect_odr_violation=0",
    "MSAN_OPTIONS": "allocator_may_return_null=1",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
}

_DRIVER_BANNER = rb"This binary is built for (afl|AFL)\+\+"
# These sanitizers reserve terabytes of addresses, so no memory limit can have been meant for them.
_SHADOW_MEMORY = rb"__[amt]san_(shadow_memory_dynamic_address|param_tls|func_entry)\0"
_ASSIGNMENT = re.compile(r"""([^\s=]+)=(?:"([^"]*)"|'([^']*)'|(\S*))""")
_MEMORY_UNITS = {"k": 1 << 10, "": 1 << 20, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_DEFAULT_HANG_MS = 1000


@dataclass(frozen=True)
class Target:
    program: Path
    arguments: list[str]  # From argv[0] on, with the placeholder in place.
    placeholder: str
    cwd: Path
    environment: dict[str, str]
    limits: dict[int, int]
    input_name: str  # Some programs choose a format by the name's extension.
    fixed_input: Path | None  # A file, given with -f, that the command line does not mention.
    reads_stdin: bool
    # Without a fork server, neither gets its input in shared memory.
    is_driver: bool  # The engine's libFuzzer driver then runs a file named as its argument.
    is_persistent: bool  # Another harness then reads standard input.
    crash_exit_code: int | None
    hang_seconds: float  # A run that took longer was a hang.
    missing_variables: list[str]  # Withheld from the record, and not set now.
    draws: Path | None = None  # The random bytes, times and schedule that an input's run had.
    kept_folder: Path | None = None  # Where a fresh run's new files reach the real disk.

    @property
    def has_peer(self) -> bool:
        """Whether the input is the other end of a socket."""
        return bool(self.environment.get(SOCKET_VARIABLE))

    @property
    def has_fork_server(self) -> bool:
        return bool(search_file(self.program, rb"__AFL_SHM_ID"))

    @property
    def needs_fresh_run(self) -> bool:
        return self.has_peer or self.draws is not None

    def for_saved(self, path: Path) -> "Target":
        """The same, with the draws that the campaign has kept for this input, if any."""
        draws = path.absolute().parent.parent / "draws" / path.name
        return replace(self, draws=draws) if draws.is_file() and self.has_fork_server else self


def search_file(path: Path, pattern: bytes) -> bytes | None:
    """The first match in a file that may be large."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return None
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
            found = re.search(pattern, contents)
            return found[0] if found else None


def _campaign_folders(instance: Instance | None, record: Record, output: str) -> list[Path]:
    """Where the campaign may have run. A relative -o gives that away even after a move."""
    folders = [record.folder] if record.folder else []
    if instance and output and not os.path.isabs(output):
        parts, out = Path(output).parts, instance.folder.resolve().parent
        if out.parts[len(out.parts) - len(parts) :] == parts:
            folders.append(Path(*out.parts[: len(out.parts) - len(parts)]))
    return [folder for folder in folders if folder.is_dir()]


def _locate(name: str, folders: Sequence[Path], search_path: str | None) -> tuple[Path, Path]:
    """The program, and the first of these working directories from which its name leads to it."""
    for cwd in folders:
        places = f"{search_path or ''}:{os.environ.get('PATH', '')}".strip(":").split(":")
        for path in [cwd / name] if "/" in name else [cwd / place / name for place in places]:
            if shutil.which(path):
                return path, cwd
    raise CampaignError(
        f"cannot find the target '{name}'\n"
        "hint: run from the folder where the campaign ran, or give its command after --"
    )


def _environment(record: Record) -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in record.withheld or not any(fnmatchcase(name, glob) for glob in record.covered)
    }
    recorded = dict(record.variables)
    recorded.pop("AFL_REWIND_ENGINE", None)  # No engine takes part, and it may have moved.
    if preload := (environment | recorded).get("AFL_PRELOAD"):
        recorded["LD_PRELOAD"] = preload
    if "LD_BIND_LAZY" not in recorded:
        recorded["LD_BIND_NOW"] = "1"
    for name, *values in _ASSIGNMENT.findall(recorded.get("AFL_TARGET_ENV", "")):
        recorded[name] = "".join(values)
    environment |= recorded
    # The user may add options, such as report_as_asan. Of two values the later one counts.
    for name in SANITIZER_VARIABLES:
        environment[name] = ":".join(filter(None, [os.environ.get(name), recorded.get(name)]))
    return environment


def _add_engine_options(environment: dict[str, str], record: Record, program: Path) -> None:
    # ReZZan has these defaults itself, and would take detect_leaks=0 for the user's wish.
    if search_file(program, rb"REZZAN_OPTIONS\0"):
        return
    for name, options in _ENGINE_OPTIONS.items():
        if name not in record.variables:
            environment[name] = f"{options}:{environment[name]}"


def _adapt_libraries(environment: dict[str, str], campaign_folder: Path) -> None:
    """Another command runs in the present folder, and may be a build with libraries of its own."""
    for name in ("LD_PRELOAD", "LD_LIBRARY_PATH"):
        items = re.findall("[^: ]+" if name == "LD_PRELOAD" else "[^:]+", environment.get(name, ""))
        if items and campaign_folder != Path.cwd():
            environment[name] = ":".join(
                str(campaign_folder / item) if (campaign_folder / item).exists() else item
                for item in items
            )
    if present := os.environ.get("LD_LIBRARY_PATH"):
        environment["LD_LIBRARY_PATH"] = present


def _limits(record: Record, engine: EngineCommand) -> dict[int, int]:
    limits = record.limits | {resource.RLIMIT_CORE: 0}
    memory = re.fullmatch(r"(\d+)([kMGT]?)", engine.value("m") or "")
    if memory and int(memory[1]):
        limits[resource.RLIMIT_AS] = int(memory[1]) * _MEMORY_UNITS[memory[2]]
    return limits


def _number(text: str | None) -> int | None:
    found = re.match(r"-?\d{1,18}", text or "")
    return int(found[0]) if found else None


def _hang_seconds(record: Record, engine: EngineCommand) -> float:
    retry_ms = _number(record.variables.get("AFL_HANG_TMOUT")) or _DEFAULT_HANG_MS
    return max(_number(engine.value("t")) or 0, retry_ms, 1) / 1000


def recover(instance: Instance | None, command: Sequence[str] = ()) -> Target:
    """The target of an instance; with `command`, that command in the instance's setting."""
    record = read_record(instance) if instance else Record()
    engine = parse_engine_command(record.command[1:])
    if not (command or engine.target):
        where = instance.folder if instance else "the campaign"
        raise CampaignError(f"{where} does not record its target's command\nhint: give it after --")
    name, *arguments = command or engine.target
    folders = _campaign_folders(instance, record, engine.value("o") or "")
    environment, limits = _environment(record), _limits(record, engine)
    if command:
        program, cwd = _locate(name, [Path.cwd()], None)
        _adapt_libraries(environment, folders[0] if folders else cwd)
        if search_file(program, _SHADOW_MEMORY):
            limits.pop(resource.RLIMIT_AS, None)
    else:
        program, cwd = _locate(name, [*folders, Path.cwd()], record.variables.get("PATH"))
    _add_engine_options(environment, record, program)

    placeholder = (not command and record.variables.get("AFL_INPUT_PLACEHOLDER")) or "@@"
    input_file, extension = engine.value("f"), engine.value("e")
    names_file = input_file in arguments or (bool(command) and placeholder in "".join(arguments))
    arguments = [placeholder if word == input_file else word for word in arguments]
    names_input = any(placeholder in word for word in arguments)
    default_name = f".cur_input.{extension}" if extension else ".cur_input"
    exit_code = _number(record.variables.get("AFL_CRASH_EXITCODE"))
    return Target(
        program=program,
        arguments=[name, *arguments],
        placeholder=placeholder,
        cwd=cwd,
        environment=environment,
        limits=limits,
        input_name=Path(input_file).name if input_file else default_name,
        fixed_input=cwd / input_file if input_file and not names_file else None,
        reads_stdin=not (input_file or names_input),
        is_driver=not names_input and bool(search_file(program, _DRIVER_BANNER)),
        is_persistent=bool(search_file(program, rb"##SIG_AFL_PERSISTENT##")),
        crash_exit_code=None if exit_code is None else exit_code % 256,
        hang_seconds=_hang_seconds(record, engine),
        missing_variables=[name for name in record.withheld if name not in environment],
    )


def note_missing_variables(targets: Iterable[Target]) -> None:
    for name in sorted({name for target in targets for name in target.missing_variables}):
        note(f"the campaign had {name}, which may be a secret and was not recorded; export it")
