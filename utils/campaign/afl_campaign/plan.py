"""Which instances a campaign has, and the command of each."""

import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path
from typing import Self

from afl_rewind.campaign import CampaignError, Instance, instances_in
from afl_rewind.command import CommandError
from afl_rewind.engine import EngineCommand, parse_engine_command

# The main instance and every ninth have the first. Releases differ in their default.
_SCHEDULES = ("fast", "explore", "coe", "exploit", "rare", "seek", "quad", "mmopt", "lin")
_NOT_SHARED = {
    "f": "they would all write that one file; use @@ or standard input",
    "b": "they would all run on that one core",
}


def state_folder(out: Path) -> Path:
    """Our files. The engine ignores names with a dot when it looks for other instances."""
    return out / ".campaign"


def has_queue(instance: Instance) -> bool:
    """The engine keeps the queue in _resume while it resumes."""
    return any(any(instance.folder.glob(f"{name}/id*")) for name in ("queue", "_resume"))


def has_work(instance: Instance) -> bool:
    """Whether it got past its seeds. Until then the user may well have changed them."""
    has_finds = any("orig:" not in path.name for path in instance.folder.glob("queue/id*"))
    has_run = any((instance.folder / name).exists() for name in ("fuzzer_stats", "_resume"))
    return has_finds or (has_run and has_queue(instance))


@dataclass(frozen=True)
class Plan:
    folder: str  # The working directory.
    arguments: list[str]  # The user's, for afl-fuzz.
    names: list[str]  # The main instance is first.

    @property
    def engine(self) -> EngineCommand:
        return parse_engine_command(self.arguments)

    @property
    def out(self) -> Path:
        return Path(self.folder, self.engine.value("o") or "")

    def instance(self, index: int) -> Instance:
        return Instance(self.out / self.names[index])

    def command(self, index: int, seconds_left: int | None) -> list[str]:
        """The arguments of afl-fuzz, for the instance's folder as it is now."""
        seeds = self.engine.value("i")
        if has_work(self.instance(index)):
            seeds = "-"
        elif seeds == "-":
            seeds = str(state_folder(self.out) / "seeds")
        options: list[tuple[str, str | None]] = [("P", "profile"), ("i", seeds)]
        options.append(("S" if index else "M", self.names[index]))
        if self.engine.value("p") is None:
            options.append(("p", _SCHEDULES[index % len(_SCHEDULES)]))
        if seconds_left is not None:
            options.append(("V", str(seconds_left)))
        options += [pair for pair in self.engine.without("iV").options if pair != ("P", "profile")]
        return EngineCommand(options, self.engine.target).words()

    def save(self) -> None:
        draft = state_folder(self.out) / "plan.new"
        draft.write_text(json.dumps(asdict(self), indent=2))
        draft.replace(draft.with_suffix(".json"))

    @classmethod
    def load(cls, out: Path) -> Self:
        path = state_folder(out) / "plan.json"
        try:
            return cls(**json.loads(path.read_bytes()))
        except (ValueError, TypeError) as error:
            raise CampaignError(f"'{path}' is damaged: {error}") from None


def _check(engine: EngineCommand, jobs: int) -> None:
    for letter, what in (("i", "the seeds"), ("o", "the output folder")):
        if not engine.value(letter):
            raise CommandError(f"name {what} with -{letter}, as for afl-fuzz")
    if not engine.target:
        raise CommandError("give the target's command after --, as for afl-fuzz")
    for letter, value in engine.options:
        if letter in "MS":
            raise CommandError(f"leave out -{letter}: afl-campaign names the instances")
        if letter in _NOT_SHARED and jobs > 1:
            raise CommandError(f"several instances cannot share -{letter}: {_NOT_SHARED[letter]}")
        if letter == "V" and not (value or "").isdecimal():
            raise CommandError(f"bad value '{value}' for -V: use a number of seconds")


def _choose_names(out: Path, jobs: int) -> list[str]:
    """Instances that exist are resumed, whoever started them."""
    names = [instance.folder.name for instance in instances_in(out)]
    names.sort(key=lambda name: (name != "main", name != "default", len(name), name))
    names = names or ["main"]
    unused = (name for number in count(1) if (name := f"s{number}") not in names)
    return [*names, *islice(unused, jobs)][:jobs]


def make_plan(arguments: Sequence[str], jobs: int) -> Plan:
    engine = parse_engine_command(arguments)
    _check(engine, jobs)
    out = Path(engine.value("o") or "")
    if engine.value("i") == "-" and not any(map(has_queue, instances_in(out))):
        raise CampaignError(f"'{out}' holds no campaign to resume; name the seeds with -i")
    return Plan(os.getcwd(), list(arguments), _choose_names(out, jobs))


def gather_seeds(plan: Plan) -> None:
    """With `-i -`, an instance that is new starts from the queue of an old one."""
    if plan.engine.value("i") != "-":
        return
    seeds = state_folder(plan.out) / "seeds"
    shutil.rmtree(seeds, ignore_errors=True)
    seeds.mkdir()
    source = next(filter(has_queue, instances_in(plan.out)))
    # Copies, because the engine links its seeds, and one instance must not trim another's.
    for number, path in enumerate(source.inputs("_resume") or source.inputs("queue")):
        shutil.copyfile(path, seeds / str(number))
