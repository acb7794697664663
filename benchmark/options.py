"""The command line."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from afl_rewind.command import positive

from .catalog import CONFIGS, HEADLINE_TARGETS, TARGETS
from .plan import SECTIONS, Choices
from .toolchain import BUILD

FULL = {"targets": list(TARGETS), "trials": 3, "seconds": 2, "bug_seconds": 10}
QUICK = {"targets": list(HEADLINE_TARGETS), "trials": 1, "seconds": 1, "bug_seconds": 5}


def _names_from(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return names

    return parse


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="make bench ARGS='...'",
        description="Measures afl-rewind beside stock AFL++ and ASan; see docs/performance.md.",
    )
    add = parser.add_argument
    add("--quick", action="store_true", help="the five headline targets, and one short trial")
    for name, known in (("sections", SECTIONS), ("targets", TARGETS), ("configs", CONFIGS)):
        about = f"some of {', '.join(known)}"
        add(f"--{name}", type=_names_from(known), default=list(known), metavar="A,B", help=about)
    for name, about in (
        ("trials", "repeats of each campaign"),
        ("seconds", "length of the timed part of a campaign or replay"),
        ("bug-seconds", "limit of the search for a planted bug"),
        ("timeout-ms", "the engine's limit on one run"),
    ):
        add(f"--{name}", type=positive, metavar="N", help=f"{about} (%(default)s)")
    add("--output", type=Path, default=BUILD / "bench", metavar="FOLDER", help="for the results")
    add("--publish", action="store_true", help="also put the tables and the chart in docs/")
    start = parser.add_mutually_exclusive_group().add_argument
    start("--resume", action="store_true", help="measure only what the saved results lack")
    start("--again", action="store_true", help="replace the chosen parts of the saved results")
    start("--report", action="store_true", help="only remake tables and chart from saved results")
    start("--build-only", action="store_true", help="only build the targets")
    parser.set_defaults(timeout_ms=50, **FULL)
    return parser


def parse(arguments: Sequence[str]) -> tuple[argparse.Namespace, Choices]:
    parser = _parser()
    if parser.parse_args(arguments).quick:
        parser.set_defaults(**QUICK)
    options = parser.parse_args(arguments)
    return options, Choices(**{name: getattr(options, name) for name in Choices.__annotations__})
