"""Comparisons between configurations."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from .results import Results


@dataclass(frozen=True)
class Comparison:
    """The value `name` in one configuration, divided by that in another."""

    section: str
    config: str
    baseline: str
    name: str = "execs_per_second"

    def trials(self, results: Results, target: str) -> list[float]:
        """The ratio in each trial that measured both. They ran close in time, on one core."""
        ours = results.by_trial(self.section, target, self.config, self.name)
        theirs = results.by_trial(self.section, target, self.baseline, self.name)
        return [value / theirs[trial] for trial, value in ours.items() if theirs.get(trial)]

    def on(self, results: Results, target: str) -> float | None:
        ratios = self.trials(results, target)
        return median(ratios) if ratios else None

    def each(self, results: Results, targets: Sequence[str]) -> dict[str, float]:
        return {target: ratio for target in targets if (ratio := self.on(results, target))}

    def mean(self, results: Results, targets: Sequence[str]) -> float | None:
        ratios = self.each(results, targets)
        return geometric_mean(ratios.values()) if ratios else None
