"""The command line."""

import argparse
from pathlib import Path

from afl_rewind.campaign import find_instances
from afl_rewind.command import add_jobs_option, parse_with_command, positive, run
from afl_rewind.replay import Replayer
from afl_rewind.symbolizer import Symbolizer
from afl_rewind.target import note_missing_variables

from . import output
from .bugs import Triage
from .examine import Examiner, find_saved
from .minimize import minimize_all


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="rezzan-triage",
        usage="%(prog)s [OPTION...] OUT [-- COMMAND...]",
        description="Replay the crashes and hangs of a campaign, and print one row for each bug.",
        epilog="COMMAND, with @@ for the input file, replaces the command that the campaign ran.",
    )
    add = result.add_argument
    add("out", type=Path, metavar="OUT", help="the folder given to afl-fuzz -o, or one instance")
    add("--json", action="store_true", help="print JSON, with every input and a report of each bug")
    add("--minimize", action="store_true", help="also write a shortest input with the same bug")
    add_jobs_option(result)
    for names, default, about in (
        (["--frames"], 3, "frames that must agree for two crashes to be one bug"),
        (["-t", "--timeout"], 30, "seconds that the replay of a crash may take"),
        (["--minimize-time"], 60, "seconds that minimizing one bug may take"),
    ):
        add(*names, type=positive, default=default, metavar="N", help=f"{about} ({default})")
    return result


def main() -> None:
    options, command = parse_with_command(parser())
    instances = find_instances(options.out)
    inputs = [saved for instance in instances for saved in find_saved(instance, command)]
    note_missing_variables(saved.target for saved in inputs)
    triage = Triage(options.frames)
    with Symbolizer() as symbolizer, Replayer() as replayer:
        examiner = Examiner(replayer, symbolizer, options.timeout)
        for saved, verdict in examiner.examine_all(inputs, options.jobs) if inputs else ():
            triage.add(saved, verdict)
        if options.minimize and (bugs := triage.bugs()):
            minimize_all(examiner, bugs, options.frames, options.minimize_time, options.jobs)
    print(output.as_json(triage) if options.json else output.as_text(triage))


run(main)
