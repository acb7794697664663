"""Finding a campaign's crashes, replaying them, and grouping them into bugs."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from afl_rewind.campaign import CampaignError, Instance
from afl_rewind.terminal import Progress

from .replay import Outcome, Replayer
from .report import Report, understand
from .target import Target, recover


@dataclass(frozen=True)
class Crash:
    path: Path
    size: int
    target: Target


@dataclass(frozen=True)
class Replayed:
    crash: Crash
    outcome: Outcome
    report: Report | None


@dataclass(frozen=True)
class Bug:
    report: Report  # Of the smallest input.
    crashes: list[Crash]  # Smallest first.


def find_crashes(instance: Instance, command: Sequence[str]) -> list[Crash]:
    # On resuming, the engine renames the earlier folder to crashes.DATE.
    folders = ["crashes", *sorted(path.name for path in instance.folder.glob("crashes.*"))]
    paths = [path for folder in folders for path in instance.inputs(folder)]
    if not paths:
        return []
    target = recover(instance, command)
    if target.fixed_input and instance.is_running():
        raise CampaignError(
            f"the target reads {target.fixed_input}, which the running campaign writes\n"
            "hint: stop the campaign first, or give a command with @@ after --"
        )
    return [Crash(path, path.stat().st_size, target) for path in paths]


def replay_all(crashes: Sequence[Crash], jobs: int, timeout_seconds: float) -> list[Replayed]:
    replayer = Replayer(timeout_seconds)

    def replay(crash: Crash) -> Replayed:
        outcome = replayer.run(crash.target, crash.path)
        return Replayed(crash, outcome, understand(outcome, crash.target.crash_exit_code))

    if any(crash.target.fixed_input for crash in crashes):
        jobs = 1
    results = []
    with Progress(len(crashes), "Replaying") as progress:
        pool = ThreadPoolExecutor(jobs)
        try:
            for result in pool.map(replay, crashes):
                results.append(result)
                progress.advance()
        except BaseException:
            replayer.cancel()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        # Runs side by side can disturb each other, for example through an output file.
        for index, result in enumerate(results):
            if jobs > 1 and not result.report:
                progress.describe(f"again, alone: {result.crash.path.name}")
                results[index] = replay(result.crash)
    return results


def group(results: Sequence[Replayed], depth: int) -> list[Bug]:
    """The bugs, those with the most crashes first."""
    reports: dict[tuple[str, ...], Report] = {}
    members = defaultdict(list)
    for result in sorted(results, key=lambda result: (result.crash.size, result.crash.path)):
        if result.report:
            signature = result.report.signature(depth)
            reports.setdefault(signature, result.report)
            members[signature].append(result.crash)
    order = sorted(members, key=lambda signature: (-len(members[signature]), signature))
    return [Bug(reports[signature], members[signature]) for signature in order]
