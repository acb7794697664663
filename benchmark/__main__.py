"""make bench: builds the targets, measures them, and writes JSON, tables and a chart."""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from afl_rewind.command import CommandError, run
from afl_rewind.terminal import Progress

from . import chart, options, plan, report
from .plan import Job
from .results import Results, describe_invocation, describe_machine
from .toolchain import ROOT

PAGE = ROOT / "docs/performance.md"
# The page is generated from this heading to its end.
RESULTS_HEADING = "\n## Results\n"


def build(jobs: Sequence[Job]) -> None:
    """Everything is built first, so that no compiler runs beside a measurement."""
    setups = {(s.target.name, s.config.name): s for job in jobs for s in job.setups}
    with Progress(len(setups), "Building") as progress:
        for setup in setups.values():
            progress.describe(f"{setup.target.name} for {setup.config.name}")
            setup.target.command(setup.config)
            progress.advance()


def measure(jobs: Sequence[Job], results: Results, path: Path) -> None:
    with Progress(len(jobs), "Measuring") as progress:
        for job in jobs:
            progress.describe(str(job))
            try:
                values = job.measure()
            except CommandError as error:
                values = [{"error": str(error)} for _ in job.keys]
            results.measurements.update(zip(job.keys, values, strict=True))
            results.save(path)
            progress.advance()


def starting_point(chosen: argparse.Namespace, path: Path) -> Results:
    if chosen.report or ((chosen.resume or chosen.again) and path.exists()):
        return Results.load(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        saved_at = time.strftime("%Y%m%d-%H%M%S", time.localtime(path.stat().st_mtime))
        path.rename(path.with_stem(f"results-{saved_at}"))
    return Results(describe_machine())


def publish(results: Results, page: Path) -> None:
    method = page.read_text().partition(RESULTS_HEADING)[0]
    picture = page.with_suffix(".svg")
    picture.write_text(chart.svg(results))
    link = f"![Executions per second by target and configuration]({picture.name})"
    page.write_text(f"{method}{RESULTS_HEADING}\n{link}\n\n{report.markdown(results)}")


def main() -> int:
    chosen, choices = options.parse(sys.argv[1:])
    jobs = [] if chosen.report else list(plan.jobs(choices))
    if not jobs and not chosen.report:
        raise CommandError("these sections use none of these targets and configurations")
    if jobs:
        build(jobs)
    if chosen.build_only:
        return 0
    path = chosen.output / "results.json"
    results = starting_point(chosen, path)
    if chosen.resume:
        done = results.measurements.keys() - results.errors().keys()
        jobs = [job for job in jobs if not done.issuperset(job.keys)]
    if chosen.again:
        results.forget(key for job in jobs for key in job.keys)
    if jobs:
        results.invocations.append(describe_invocation(sys.argv[1:]))
        measure(jobs, results, path)

    tables = report.markdown(results)
    path.with_suffix(".md").write_text(tables)
    path.with_suffix(".svg").write_text(chart.svg(results))
    if chosen.publish:
        publish(results, PAGE)
    print(f"{tables}\nSaved in {path.parent}: results.json, results.md and results.svg")
    return 1 if results.errors() else 0


if __name__ == "__main__":
    run(main, "bench")
