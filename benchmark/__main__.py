"""make bench: builds the targets, measures them, and writes JSON, tables and a chart."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from afl_rewind.command import CommandError, run
from afl_rewind.terminal import Progress

from . import chart, options, plan, replay, report
from .lanes import in_parallel, measure_all
from .plan import Job
from .results import Results, describe_invocation, describe_machine
from .toolchain import ROOT

PAGE = ROOT / "docs/performance.md"
# The page is generated from this heading to the next one of its rank.
RESULTS_HEADING = "\n## Results\n"


def prepare(label: str, steps: Mapping[str, Callable[[], object]]) -> None:
    with Progress(len(steps), label) as progress:
        cores = len(os.sched_getaffinity(0))
        for name, _ in in_parallel(lambda name: steps[name](), steps, cores):
            progress.describe(name)
            progress.advance()


def build(jobs: Sequence[Job]) -> None:
    """Everything is made first, so that nothing else runs beside a measurement."""
    setups = [setup for job in jobs for setup in job.setups]
    prepare(
        "Building",
        {
            f"{s.target.name} for {s.config.name}": partial(s.target.command, s.config)
            for s in setups
        },
    )
    if replayed := [job.setups[0].target for job in jobs if job.section == "replay"]:
        prepare("Collecting inputs", {t.name: partial(replay.corpus, t) for t in replayed})


def measure(jobs: Sequence[Job], cores: int, results: Results, path: Path) -> None:
    # Jobs that run side by side end in any order, but the tables keep that of the plan.
    ranks = {key: rank for rank, key in enumerate(key for job in jobs for key in job.keys)}
    with Progress(len(jobs), "Measuring") as progress:
        for job, values in measure_all(jobs, cores):
            merged = results.measurements | dict(zip(job.keys, values, strict=True))
            order = sorted(merged, key=lambda key: ranks.get(key, -1))
            results.measurements = {key: merged[key] for key in order}
            results.save(path)
            progress.describe(str(job))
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
    """Replaces the page's results, and the chart and the JSON beside it."""
    before, _, rest = page.read_text().partition(RESULTS_HEADING)
    _, heading, after = rest.partition("\n## ")
    picture = page.with_suffix(".svg")
    picture.write_text(chart.svg(results))
    results.save(page.with_suffix(".json"))
    link = f"![Executions per second by target and configuration]({picture.name})"
    section = f"{RESULTS_HEADING}\n{report.summary(results)}\n{link}\n"
    page.write_text(before + section + heading + after)


def main() -> int:
    chosen, choices = options.parse()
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
        measure(jobs, chosen.cores, results, path)

    results = Results.load(path)
    path.with_suffix(".md").write_text(report.markdown(results))
    path.with_suffix(".svg").write_text(chart.svg(results))
    if chosen.publish:
        publish(results, PAGE)
    print(report.summary(results))
    print(f"Saved in {path.parent}: results.json, results.svg and, with more tables, results.md")
    return 1 if results.errors() else 0


if __name__ == "__main__":
    run(main, "bench")
