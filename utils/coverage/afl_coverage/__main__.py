"""The command line."""

import argparse
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from afl_rewind.campaign import CampaignError, find_instances
from afl_rewind.command import add_jobs_option, note, parse_with_command, positive, run
from afl_rewind.target import note_missing_variables, recover
from afl_rewind.terminal import counted, printable_lines, table

from .build import CONTINUOUS_FLAGS, FLAGS, inspect_build, require_fit_for_peer
from .collect import Runs, collect, distinct_inputs
from .reports import HTML, LCOV, PROFILE, Reports, prepare_folder

_LISTED_FUNCTIONS = 20


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="afl-coverage",
        usage="%(prog)s [OPTION...] OUT -- COMMAND...",
        description="Show which source lines the queues of a campaign reach.",
        epilog=f"COMMAND, with @@ for the input file, runs a build made by clang with {FLAGS}",
    )
    add = result.add_argument
    add("out", type=Path, metavar="OUT", help="the folder given to afl-fuzz -o, or one instance")
    add("--json", action="store_true", help="print JSON instead of tables")
    about = "the folder for HTML and lcov (coverage, in the folder of the first instance)"
    add("-o", "--output", type=Path, metavar="FOLDER", help=about)
    about = "also report on this library, which the program loads with dlopen"
    add("--object", type=Path, action="append", default=[], metavar="FILE", help=about)
    add_jobs_option(result)
    about = "seconds that one replay may take (5 times the campaign's limit for hangs)"
    add("-t", "--timeout", type=positive, metavar="N", help=about)
    return result


def _totals(summary: dict[str, Any]) -> dict[str, object]:
    return {
        kind: {"covered": summary[kind]["covered"], "total": summary[kind]["count"]}
        for kind in ("lines", "functions", "branches", "regions")
    }


def _as_json(reports: Reports, runs: Runs) -> str:
    export = reports.export()
    document = {
        **asdict(runs),
        **_totals(export["totals"]),
        "files": [{"file": f["filename"], **_totals(f["summary"])} for f in export["files"]],
        "unreached": [asdict(function) for function in reports.unreached(export)],
        "html": str(reports.folder / HTML / "index.html"),
        "lcov": str(reports.folder / LCOV),
    }
    return json.dumps(document, indent=2)


def _as_text(reports: Reports, runs: Runs) -> str:
    lines = [reports.table(), ""]
    if unreached := reports.unreached(reports.export())[:_LISTED_FUNCTIONS]:
        rows = [(f.lines, f"{os.path.basename(f.file)}:{f.line}", f.name) for f in unreached]
        lines += ["The largest functions that no input reaches:"]
        lines += [*table(["LINES", "WHERE", "FUNCTION"], rows), ""]
    lines += [
        f"{counted(runs.inputs, 'input')}: {runs.crashed} crashed, {runs.hung} hung.",
        f"HTML: {reports.folder / HTML / 'index.html'}",
        f"lcov: {reports.folder / LCOV}",
    ]
    return printable_lines("\n".join(lines))


def main() -> None:
    options, command = parse_with_command(parser())
    instances = find_instances(options.out)
    targets = {instance: recover(instance, command) for instance in instances}
    build = inspect_build(targets[instances[0]], options.object)
    for target in targets.values():
        require_fit_for_peer(build, target)
    inputs = distinct_inputs(targets)
    if not inputs:
        raise CampaignError(f"'{options.out}' has no input in any queue")
    note_missing_variables(targets.values())
    # Not in OUT itself, where the engine would take it for another instance.
    reports = Reports(build, options.output or instances[0].folder / "coverage")
    prepare_folder(reports.folder)
    runs = collect(build, inputs, reports.folder / PROFILE, options.jobs, options.timeout)
    reports.write_files()
    print(_as_json(reports, runs) if options.json else _as_text(reports, runs))
    if (runs.crashed or runs.hung) and not build.is_continuous():
        note(f"runs that crash or hang add their lines only in a build with {CONTINUOUS_FLAGS}")


run(main)
