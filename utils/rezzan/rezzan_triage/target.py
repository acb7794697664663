"""How an instance ran its target, recovered from the files that the engine leaves."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from afl_rewind.campaign import CampaignError, Instance

# The engine's options that take a value, in all of its releases.
_TAKE_A_VALUE = "abBceEfFgGiIKlLmMopPsStTVwx"
_COMMAND_HEADING = "# command line:\n"
# What our afl-fuzz puts first in AFL_PRELOAD. It is of use only under the engine.
_OUR_PRELOAD = re.compile(r"^([^:]*/librewind\.so|/proc/\d+/fd/\d+)(:|$)")
# The engine's libFuzzer driver reads no standard input, but runs a file named as its argument.
_DRIVER_BANNER = re.compile(rb"This binary is built for afl\+\+", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    program: Path
    arguments: list[str]  # From argv[0] on, with @@ in place.
    cwd: Path
    environment: dict[str, str]  # What the engine added to its own.
    input_name: str  # Some programs choose a format by the name's extension.
    fixed_input: Path | None  # A file, given with -f, that the command line does not mention.
    crash_exit_code: int | None

    @property
    def reads_stdin(self) -> bool:
        return not self.fixed_input and not any("@@" in word for word in self.arguments[1:])


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""


def _split(text: str, instance: Instance) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise CampaignError(f"{instance.folder}/fuzzer_setup is damaged: {error}") from None


def parse_engine_command(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The values of the engine's options by letter, and the target's command."""
    options, rest = {}, list(words[1:])
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        if found := re.search(f"([{_TAKE_A_VALUE}])(.*)", word, re.DOTALL):
            options[found[1]] = found[2] or (rest.pop(0) if rest else "")
    return options, rest


def _campaign_cwd(instance: Instance, output: str) -> Path | None:
    """The engine does not record where it ran, but a relative -o gives that away."""
    parts, out = Path(output).parts, instance.folder.resolve().parent
    if parts and not os.path.isabs(output) and out.parts[-len(parts) :] == parts:
        return out.parents[len(parts) - 1]
    return None


def _locate(name: str, places: Sequence[Path]) -> tuple[Path, Path]:
    """The program, and the first of these working directories from which its name leads to it."""
    for cwd in places:
        if found := shutil.which(cwd / name if "/" in name else name):
            return Path(found).absolute(), cwd
    raise CampaignError(
        f"cannot find the target '{name}'\n"
        "hint: run from the folder where the campaign ran, or give its command after --"
    )


def _target_environment(settings: dict[str, str], instance: Instance) -> dict[str, str]:
    pairs = (word.partition("=") for word in _split(settings.get("AFL_TARGET_ENV", ""), instance))
    environment = {name: value for name, _, value in pairs if name}
    if preload := _OUR_PRELOAD.sub("", settings.get("AFL_PRELOAD", "")):
        environment["LD_PRELOAD"] = preload
    return environment


def recover(instance: Instance, command: Sequence[str] = ()) -> Target:
    """The target of an instance; with `command`, that command in the instance's setting."""
    variables, _, engine = _read(instance.folder / "fuzzer_setup").partition(_COMMAND_HEADING)
    settings = dict(re.findall(r"^(\w+)=(.*)$", variables, re.MULTILINE))
    options, recorded = parse_engine_command(_split(engine, instance))
    # cmdline has an argument on each line, so it cannot tell which of them hold a newline.
    arguments = list(command) or recorded or _read(instance.folder / "cmdline").split("\n")[:-1]
    if not arguments:
        raise CampaignError(
            f"{instance.folder} does not record its target's command\nhint: give it after --"
        )
    original_cwd = None if command else _campaign_cwd(instance, options.get("o", ""))
    program, cwd = _locate(arguments[0], [*filter(None, [original_cwd]), Path.cwd()])

    input_file = options.get("f")
    arguments[1:] = ["@@" if word == input_file else word for word in arguments[1:]]
    names_input = any("@@" in word for word in arguments[1:])
    if not names_input and _DRIVER_BANNER.search(program.read_bytes()):
        arguments[1:], names_input = ["@@"], True
    extension = f".{options['e']}" if "e" in options else ""
    exit_code = settings.get("AFL_CRASH_EXITCODE", "")
    return Target(
        program=program,
        arguments=arguments,
        cwd=cwd,
        environment=_target_environment(settings, instance),
        input_name=Path(input_file).name if input_file else f".cur_input{extension}",
        fixed_input=cwd / input_file if input_file and not names_input else None,
        crash_exit_code=int(exit_code) % 256 if re.fullmatch(r"-?\d+", exit_code) else None,
    )
