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

    def on(self, results: Results, target: str) -> float | None:
        """The ratio of the medians, if both were measured."""
        ours = results.numbers(self.section, target, self.config, self.name)
        theirs = results.numbers(self.section, target, self.baseline, self.name)
        if not ours or not theirs or median(ours) <= 0 or median(theirs) <= 0:
            return None
        return median(ours) / median(theirs)

    def each(self, results: Results, targets: Sequence[str]) -> dict[str, float]:
        return {target: ratio for target in targets if (ratio := self.on(results, target))}

    def mean(self, results: Results, targets: Sequence[str]) -> float | None:
        ratios = self.each(results, targets)
        return geometric_mean(ratios.values()) if ratios else None
