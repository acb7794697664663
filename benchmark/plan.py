"""Turns the options into a list of measurements, a section at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from afl_rewind.command import CommandError

from . import breakdown, campaigns, corpus_tools, long_runs, replay, turns
from .catalog import (
    COMMAND_LINE_PROGRAMS,
    CONFIGS,
    EMPTY,
    LOOP,
    PLANTED_BUGS,
    TARGETS,
    UNREWINDABLE,
    Config,
    Target,
    scaled,
)
from .fuzzer import Setup
from .results import Key, Values

SCALED_INPUT_BYTES = 4096
SCALED = {
    scaled("base"): SCALED_INPUT_BYTES,
    scaled("globals x10", "-DGLOBALS_MIB=10"): SCALED_INPUT_BYTES,
    scaled("heap x10", "-DHEAP_MIB=10"): SCALED_INPUT_BYTES,
    scaled("input x10"): 10 * SCALED_INPUT_BYTES,
}
FLOOR_SECONDS, BREAKDOWN_SECONDS = 0.5, 1


@dataclass(frozen=True)
class Choices:
    sections: Sequence[str]
    targets: Sequence[Target]
    configs: Sequence[str]
    campaigns: int
    trials: int
    seconds: float
    replay_seconds: float
    bug_seconds: int
    timeout_ms: int | None

    def setups(self, targets: Iterable[Target], configs: Iterable[str]) -> list[Setup]:
        """Each of these targets in those of these configurations that are chosen."""
        chosen = [CONFIGS[name] for name in configs if name in self.configs]
        return [self.setup(t, c) for t in targets for c in chosen if t.allows(c)]

    def setup(self, target: Target, config: Config) -> Setup:
        return Setup(target, config, self.timeout_ms or target.timeout_ms)

    def by_target(self, targets: Iterable[Target], configs: Iterable[str]) -> list[list[Setup]]:
        return [self.setups([target], configs) for target in targets]

    def among(self, names: Iterable[str]) -> list[Target]:
        return [TARGETS[name] for name in names if TARGETS[name] in self.targets]


@dataclass(frozen=True)
class Job:
    """One trial of set-ups that are measured together. It gives values for each."""

    section: str
    trial: int
    setups: Sequence[Setup]
    measure: Callable[[], list[Values]]

    @property
    def keys(self) -> list[Key]:
        return [Key(self.section, s.target.name, s.config.name, self.trial) for s in self.setups]

    def __str__(self) -> str:
        names = {(key.target, key.config) for key in self.keys}
        shared = (column[0] for column in zip(*names, strict=True) if len(set(column)) == 1)
        return " ".join([self.section, *shared])


# A section gives its groups of set-ups, how many trials of each, and the way to measure one trial.
Section = tuple[list[list[Setup]], int, Callable[[list[Setup], int], list[Values]]]


def _one_by_one(
    groups: list[list[Setup]], trials: int, measure: Callable[[Setup, int], Values]
) -> Section:
    """A set-up that fails does not take the others of its group with it."""

    def attempt(setup: Setup, trial: int) -> Values:
        try:
            return measure(setup, trial)
        except CommandError as error:
            return {"error": str(error)}

    return groups, trials, lambda group, trial: [attempt(setup, trial) for setup in group]


def _campaign(choices: Choices) -> Section:
    return _one_by_one(
        choices.by_target(choices.targets, CONFIGS),
        choices.campaigns,
        lambda setup, trial: campaigns.campaign(setup, choices.seconds, trial),
    )


def _replay(choices: Choices) -> Section:
    def measure(group: list[Setup], trial: int) -> list[Values]:
        inputs = replay.corpus(group[0].target)
        compare = turns.speeds_and_costs if trial == 1 else turns.speeds
        return compare([(setup, inputs) for setup in group], choices.replay_seconds)

    return choices.by_target(choices.targets, CONFIGS), choices.trials, measure


def _bugs(choices: Choices) -> Section:
    return _one_by_one(
        choices.by_target(PLANTED_BUGS.values(), ["asan", "rezzan", "profile-rezzan"]),
        choices.trials,
        lambda setup, trial: campaigns.time_to_bug(setup, choices.bug_seconds, trial),
    )


def _long(choices: Choices) -> Section:
    return _one_by_one(
        choices.by_target(choices.among(long_runs.WORKLOADS), ["stock", "asan", "rezzan", "lite"]),
        choices.trials,
        lambda setup, _: long_runs.measure(setup.target, setup.config),
    )


def _instances(choices: Choices) -> Section:
    def measure(setup: Setup, trial: int) -> Values:
        return {
            name: campaigns.instances(setup, count, choices.seconds, trial)
            for name, count in (("one", 1), ("two", 2))
        }

    groups = choices.by_target(choices.targets[:1], ["profile-rezzan"])
    return _one_by_one(groups, choices.campaigns, measure)


def _corpus(choices: Choices) -> Section:
    # In plain forks, the map of `as` depends on the object file that the input before has left.
    targets = choices.among(name for name in COMMAND_LINE_PROGRAMS if name != "as")
    groups = choices.by_target(targets, ["rezzan", "profile-rezzan"])
    return groups, 1, corpus_tools.measure


def _scaling(choices: Choices) -> Section:
    def measure(group: list[Setup], _: int) -> list[Values]:
        cases = [(setup, [b"x" * SCALED[setup.target]]) for setup in group]
        return turns.speeds(cases, choices.replay_seconds)

    return [choices.setups(SCALED, ["stock", "profile", "profile-rezzan"])], 1, measure


def _floor(choices: Choices) -> Section:
    def measure(group: list[Setup], _: int) -> list[Values]:
        return turns.speeds([(setup, [b"x"]) for setup in group], FLOOR_SECONDS)

    setups = choices.setups([EMPTY], ["stock", "asan", "profile", "profile-rezzan"])
    return [[*setups, choices.setup(EMPTY, LOOP)]], choices.trials, measure


def _fallback(choices: Choices) -> Section:
    def measure(group: list[Setup], _: int) -> list[Values]:
        return turns.speeds_and_costs([(setup, [b"x"]) for setup in group], choices.replay_seconds)

    return [choices.setups(UNREWINDABLE, ["stock", "profile"])], choices.trials, measure


def _breakdown(choices: Choices) -> Section:
    def measure(setup: Setup, _: int) -> Values:
        inputs = [b"x"] if setup.target is EMPTY else replay.corpus(setup.target)
        return breakdown.measure(setup, inputs, BREAKDOWN_SECONDS)

    return _one_by_one(choices.by_target([EMPTY, *choices.targets], ["profile-rezzan"]), 1, measure)


SECTIONS = {
    "campaign": _campaign,
    "replay": _replay,
    "bugs": _bugs,
    "long": _long,
    "instances": _instances,
    "corpus": _corpus,
    "scaling": _scaling,
    "floor": _floor,
    "fallback": _fallback,
    "breakdown": _breakdown,
}

# Any other section runs each of its jobs on one core, and can have a job on every core.
NEED_THE_MACHINE = {"instances"}


def jobs(choices: Choices) -> Iterator[Job]:
    """Trials are the outer loop, so that a drift of the machine's speed reaches all alike."""
    for section in choices.sections:
        groups, trials, measure = SECTIONS[section](choices)
        for trial in range(1, trials + 1):
            for group in filter(None, groups):
                yield Job(section, trial, group, partial(measure, group, trial))
