"""The command line."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from afl_rewind.command import parse_with_command, positive

from . import own_program
from .catalog import CONFIGS, TARGETS
from .plan import SECTIONS, Choices
from .toolchain import BUILD

FULL = {"seconds": 20, "replay_seconds": 1, "bug_seconds": 10}
CAMPAIGN_TRIALS, SHORT_TRIALS = 1, 3
# Only targets that compile in seconds, so that the first run is quick too.
QUICK = {
    "sections": ["campaign", "replay"],
    "targets": ["stb_image", "json", "libfuzzer", "cpython-init"],
    "configs": ["stock", "asan", "profile-rezzan"],
    "seconds": 5,
    "trials": 1,
}
MAIN_CONFIGS = ["stock", "asan", "profile", "profile-rezzan"]


def _names_from(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def _cores(text: str) -> int:
    if positive(text) > (available := len(os.sched_getaffinity(0))):
        raise argparse.ArgumentTypeError(f"only {available} are available")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="make bench ARGS='...'",
        description="Measures afl-rewind beside stock AFL++ and ASan; see docs/performance.md.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--quick", action="store_true", help="four small targets, and short campaigns")
    for name, known in (("sections", SECTIONS), ("targets", TARGETS), ("configs", CONFIGS)):
        about = f"some of {', '.join(known)}"
        add(f"--{name}", type=_names_from(known), default=list(known), metavar="A,B", help=about)
    for name, about in (
        ("seconds", "length of the timed part of a campaign"),
        ("replay-seconds", "length of the timed part of a replay"),
        ("bug-seconds", "limit of the search for a planted bug"),
    ):
        add(f"--{name}", type=positive, metavar="N", help=f"{about} (%(default)s)")
    about = f"repeats ({CAMPAIGN_TRIALS} of a campaign, {SHORT_TRIALS} of the rest)"
    add("--trials", type=positive, metavar="N", help=about)
    add("--timeout-ms", type=positive, metavar="N", help="the engine's limit on one run")
    add("--cores", type=_cores, default=1, metavar="N", help="targets measured at a time (1)")
    add("--output", type=Path, default=BUILD / "bench", metavar="FOLDER", help="for the results")
    add("--publish", action="store_true", help="also put tables, chart and JSON in docs/")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--resume", action="store_true", help="measure only what the saved results lack")
    start("--again", action="store_true", help="replace the chosen parts of the saved results")
    start("--report", action="store_true", help="only remake tables and chart from saved results")
    start("--build-only", action="store_true", help="only build the targets and their corpora")
    own_program.add_options(parser)
    parser.set_defaults(**FULL)
    return parser


def parse() -> tuple[argparse.Namespace, Choices]:
    parser = _parser()
    options, arguments = parse_with_command(parser)
    own = own_program.from_options(options, arguments)
    if own and (options.publish or options.targets != list(TARGETS)):
        parser.error("--publish and --targets are for the benchmark's own targets")
    if options.quick:
        parser.set_defaults(**QUICK)
    if own:
        parser.set_defaults(sections=own_program.SECTIONS, configs=MAIN_CONFIGS)
    options, _ = parse_with_command(parser)
    options.targets = [own] if own else [TARGETS[name] for name in options.targets]
    options.campaigns = options.trials or CAMPAIGN_TRIALS
    options.trials = options.trials or SHORT_TRIALS
    return options, Choices(**{name: getattr(options, name) for name in Choices.__annotations__})
