"""Finding what a campaign has saved, and what each input does when it is run again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afl_rewind.campaign import Instance
from afl_rewind.hang import Hang, understand_hang
from afl_rewind.replay import FreshRunError, Replayer
from afl_rewind.report import Report, understand
from afl_rewind.symbolizer import Symbolizer
from afl_rewind.target import Target, recover
from afl_rewind.terminal import Progress

CRASHES, HANGS, UNCONFIRMED = "crashes", "hangs", "crashes_unconfirmed"


@dataclass(frozen=True)
class Saved:
    path: Path
    size: int
    origin: str  # CRASHES, HANGS or UNCONFIRMED.
    instance: Instance
    target: Target


@dataclass(frozen=True)
class Verdict:
    status: int | None
    finding: Report | Hang | None
    obstacle: str = ""  # Why there was no run.

    @property
    def ending(self) -> str:
        if self.obstacle:
            return self.obstacle
        if isinstance(self.finding, Report):
            return f"crashed with {self.finding.kind}"
        return "timed out" if self.status is None else f"exited with status {self.status}"


def find_saved(instance: Instance, command: Sequence[str]) -> list[Saved]:
    found = [(o, path) for o in (CRASHES, UNCONFIRMED, HANGS) for path in instance.findings(o)]
    if not found:
        return []
    target = recover(instance, command)
    return [
        Saved(path, path.stat().st_size, origin, instance, target.for_saved(path))
        for origin, path in found
    ]


@dataclass(frozen=True)
class Examiner:
    replayer: Replayer
    symbolizer: Symbolizer
    timeout_seconds: float

    def run(self, saved: Saved, data: bytes, seconds: float) -> Verdict:
        """Run `data` in the place of a saved input."""
        target = saved.target
        symbolize = partial(self.symbolizer.symbolize, cwd=target.cwd)
        try:
            outcome = self.replayer.run(target, data, seconds)
        except FreshRunError as error:
            return Verdict(None, None, str(error))
        if outcome.status is None:
            if saved.origin != HANGS:
                return Verdict(None, None)
            return Verdict(None, understand_hang(outcome.stacks, symbolize, target.needs_fresh_run))
        report = understand(outcome, target.crash_exit_code, symbolize)
        if report and not report.stack and outcome.status < 0 and not target.needs_fresh_run:
            # Only now, because a traced process cannot trace itself, as a leak check does.
            traced = self.replayer.run(target, data, seconds, traces=True)
            if traced.status == outcome.status:
                report = understand(traced, target.crash_exit_code, symbolize)
        return Verdict(outcome.status, report)

    def _examine(self, saved: Saved) -> Verdict:
        seconds = saved.target.hang_seconds if saved.origin == HANGS else self.timeout_seconds
        return self.run(saved, saved.path.read_bytes(), seconds)

    def examine_all(self, inputs: Sequence[Saved], jobs: int) -> Iterator[tuple[Saved, Verdict]]:
        doubtful = []
        with Progress(len(inputs), "Replaying") as progress:
            verdicts = self.replayer.map(self._examine, inputs, jobs)
            for saved, verdict in zip(inputs, verdicts, strict=True):
                progress.advance()
                if jobs > 1 and saved.origin == CRASHES and not verdict.finding:
                    doubtful.append(saved)
                else:
                    yield saved, verdict
            # Runs side by side can disturb each other, for example through an output file.
            for saved in doubtful:
                progress.describe(f"again, alone: {saved.path.name}")
                yield saved, self._examine(saved)
