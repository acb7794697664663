"""The command line."""

import argparse
import os
import resource
import sys
from pathlib import Path

from afl_rewind.campaign import find_instances
from afl_rewind.command import positive, run

from . import bugs, output


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="rezzan-triage",
        usage="%(prog)s [OPTION...] OUT [-- COMMAND...]",
        description="Replay the crashes of a campaign, and print one row for each bug.",
        epilog="COMMAND, with @@ for the input file, replaces the command that the campaign ran.",
    )
    add = result.add_argument
    add("out", type=Path, metavar="OUT", help="the folder given to afl-fuzz -o, or one instance")
    add("--json", action="store_true", help="print JSON, with every input and a report of each bug")
    for names, default, about in (
        (["--frames"], 3, "frames that must agree for two crashes to be one bug"),
        (["-j", "--jobs"], len(os.sched_getaffinity(0)), "replays at the same time"),
        (["-t", "--timeout"], 30, "seconds that one replay may take"),
    ):
        add(*names, type=positive, default=default, metavar="N", help=f"{about} ({default})")
    return result


def main() -> None:
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    options, command = parser().parse_args(words[:end]), words[end + 1 :]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    instances = find_instances(options.out)
    crashes = [crash for instance in instances for crash in bugs.find_crashes(instance, command)]
    results = bugs.replay_all(crashes, options.jobs, options.timeout) if crashes else []
    show = output.as_json if options.json else output.as_text
    print(show(bugs.group(results, options.frames), results))


run(main)
