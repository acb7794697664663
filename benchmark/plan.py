"""Turns the options into a list of measurements, a section at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from . import breakdown, campaigns, long_runs, replay
from .catalog import CONFIGS, EMPTY, LOOP, PLANTED_BUGS, TARGETS, Target, scaled
from .fuzzer import Setup
from .results import Key, Values

SCALED_INPUT_BYTES = 4096
SCALED = {
    scaled("base"): SCALED_INPUT_BYTES,
    scaled("globals x10", "-DGLOBALS_MIB=10"): SCALED_INPUT_BYTES,
    scaled("heap x10", "-DHEAP_MIB=10"): SCALED_INPUT_BYTES,
    scaled("input x10"): 10 * SCALED_INPUT_BYTES,
}
REPLAY_SECONDS = 0.5


@dataclass(frozen=True)
class Choices:
    sections: Sequence[str]
    targets: Sequence[str]
    configs: Sequence[str]
    trials: int
    seconds: float
    bug_seconds: int
    timeout_ms: int

    def setups(self, targets: Iterable[Target], configs: Iterable[str]) -> list[Setup]:
        """Each of these targets in those of these configurations that are chosen."""
        chosen = [CONFIGS[name] for name in configs if name in self.configs]
        return [Setup(t, c, self.timeout_ms) for t in targets for c in chosen if t.allows(c)]

    def among(self, names: Iterable[str]) -> list[Target]:
        return [TARGETS[name] for name in names if name in self.targets]


@dataclass(frozen=True)
class Job:
    key: Key
    setup: Setup
    measure: Callable[[], Values]


# A section gives its set-ups, how many trials of each, and the way to measure one trial.
Section = tuple[list[Setup], int, Callable[[Setup, int], Values]]


def _campaign(choices: Choices) -> Section:
    setups = choices.setups(choices.among(TARGETS), CONFIGS)
    return setups, choices.trials, lambda s, trial: campaigns.campaign(s, choices.seconds, trial)


def _replay(choices: Choices) -> Section:
    def measure(setup: Setup, _: int) -> Values:
        return replay.speed_and_costs(setup, replay.corpus(setup.target), REPLAY_SECONDS)

    return choices.setups(choices.among(TARGETS), CONFIGS), 1, measure


def _bugs(choices: Choices) -> Section:
    setups = choices.setups(PLANTED_BUGS.values(), ["asan", "rezzan", "profile-rezzan"])
    return setups, choices.trials, lambda s, n: campaigns.time_to_bug(s, choices.bug_seconds, n)


def _long(choices: Choices) -> Section:
    setups = choices.setups(choices.among(long_runs.WORKLOADS), ["stock", "asan", "rezzan", "lite"])
    return setups, choices.trials, lambda s, _: long_runs.measure(s.target, s.config)


def _instances(choices: Choices) -> Section:
    def measure(setup: Setup, trial: int) -> Values:
        return {
            name: campaigns.instances(setup, count, choices.seconds, trial)
            for name, count in (("one", 1), ("two", 2))
        }

    setups = choices.setups(choices.among(choices.targets)[:1], ["profile-rezzan"])
    return setups, choices.trials, measure


def _scaling(choices: Choices) -> Section:
    def measure(setup: Setup, _: int) -> Values:
        return replay.speed(setup, [b"x" * SCALED[setup.target]], REPLAY_SECONDS)

    return choices.setups(SCALED, ["stock", "profile", "profile-rezzan"]), 1, measure


def _floor(choices: Choices) -> Section:
    setups = choices.setups([EMPTY], ["stock", "asan", "profile", "profile-rezzan"])
    setups.append(Setup(EMPTY, LOOP, choices.timeout_ms))
    return setups, choices.trials, lambda s, _: replay.speed(s, [b"x"], REPLAY_SECONDS)


def _breakdown(choices: Choices) -> Section:
    def measure(setup: Setup, _: int) -> Values:
        inputs = [b"x"] if setup.target is EMPTY else replay.corpus(setup.target)
        return breakdown.measure(setup, inputs, 2 * REPLAY_SECONDS)

    return choices.setups([EMPTY, *choices.among(TARGETS)], ["profile-rezzan"]), 1, measure


SECTIONS = {
    "campaign": _campaign,
    "replay": _replay,
    "bugs": _bugs,
    "long": _long,
    "instances": _instances,
    "scaling": _scaling,
    "floor": _floor,
    "breakdown": _breakdown,
}


def jobs(choices: Choices) -> Iterator[Job]:
    """Trials are the outer loop, so that a drift of the machine's speed reaches all alike."""
    for section in choices.sections:
        setups, trials, measure = SECTIONS[section](choices)
        for trial in range(1, trials + 1):
            for setup in setups:
                key = Key(section, setup.target.name, setup.config.name, trial)
                yield Job(key, setup, partial(measure, setup, trial))
