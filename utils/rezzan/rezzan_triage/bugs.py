"""Grouping inputs into bugs. Only one report of each bug stays in memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from afl_rewind.hang import Hang
from afl_rewind.report import Report

from .examine import CRASHES, HANGS, UNCONFIRMED, Saved, Verdict


def _by_size(saved: Saved) -> tuple[int, Path]:
    return saved.size, saved.path


@dataclass
class Bug:
    report: Report  # Of the smallest input.
    inputs: list[Saved]  # The smallest is first.
    minimized: Path | None = None


@dataclass
class Stall:
    """Hangs in the same loop or wait."""

    hang: Hang
    places: set[str]
    inputs: list[Saved]


@dataclass
class Triage:
    depth: int
    replayed: Counter[str] = field(default_factory=Counter)
    # Inputs with how they ended: those that did not do again what they were saved for, by their
    # origin, and all the unconfirmed ones.
    listed: dict[str, list[tuple[Path, str]]] = field(
        default_factory=lambda: {CRASHES: [], HANGS: [], UNCONFIRMED: []}
    )
    _bugs: dict[tuple[str, ...], Bug] = field(default_factory=dict)
    _stalls: dict[tuple[str, ...], list[Stall]] = field(default_factory=lambda: defaultdict(list))

    def add(self, saved: Saved, verdict: Verdict) -> None:
        self.replayed[saved.origin] += 1
        if isinstance(verdict.finding, Report):
            self._add_crash(saved, verdict.finding)
        elif verdict.finding:
            self._add_hang(saved, verdict.finding)
        if not verdict.finding or saved.origin == UNCONFIRMED:
            self.listed[saved.origin].append((saved.path, verdict.ending))

    def _add_crash(self, saved: Saved, report: Report) -> None:
        bug = self._bugs.setdefault(report.signature(self.depth), Bug(report, []))
        bug.inputs.append(saved)
        if _by_size(saved) < _by_size(bug.inputs[0]):
            bug.report, bug.inputs[0], bug.inputs[-1] = report, saved, bug.inputs[0]

    def _add_hang(self, saved: Saved, hang: Hang) -> None:
        """Samples catch a loop at different lines, so hangs that share any line are one."""
        stalls = self._stalls[hang.signature(self.depth)]
        same = [stall for stall in stalls if stall.places & hang.places or not hang.places]
        if not same:
            stalls.append(Stall(hang, set(hang.places), [saved]))
            return
        same[0].places |= hang.places
        same[0].inputs.append(saved)
        for other in same[1:]:
            same[0].places |= other.places
            same[0].inputs += other.inputs
            stalls.remove(other)

    def bugs(self) -> list[Bug]:
        """Those with the most inputs first."""
        for bug in self._bugs.values():
            bug.inputs.sort(key=_by_size)
        order = sorted(self._bugs, key=lambda key: (-len(self._bugs[key].inputs), key))
        return [self._bugs[key] for key in order]

    def stalls(self) -> list[Stall]:
        stalls = [stall for key in sorted(self._stalls) for stall in self._stalls[key]]
        for stall in stalls:
            stall.inputs.sort(key=_by_size)
        return sorted(stalls, key=lambda stall: -len(stall.inputs))
