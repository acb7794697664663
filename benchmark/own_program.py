"""A user's own program as a target, from builds that the user has made."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from afl_rewind.command import CommandError

from .catalog import Target
from .toolchain import ASAN, REZZAN, STOCK

FLAVORS = {STOCK: "no sanitizer", REZZAN: "AFL_USE_REZZAN=1", ASAN: "AFL_USE_ASAN=1"}
SECTIONS = ["campaign", "replay"]
TIMEOUT_MS = 1000


def _path(text: str) -> Path:
    return Path(text).absolute()


def add_options(parser: argparse.ArgumentParser) -> None:
    about = "The words after -- are its arguments, with @@ for the input file."
    add = parser.add_argument_group("your own program", about).add_argument
    for flavor, how in FLAVORS.items():
        add(f"--{flavor.name}", type=_path, metavar="PROGRAM", help=f"its build with {how}")
    add("--seeds", type=_path, metavar="FOLDER", help="what afl-fuzz takes with -i")
    add("--directory", type=_path, metavar="FOLDER", help="where it runs (an empty folder)")


def from_options(options: argparse.Namespace, arguments: Sequence[str]) -> Target | None:
    builds = {flavor: path for flavor in FLAVORS if (path := getattr(options, flavor.name))}
    if not (builds or arguments or options.seeds or options.directory):
        return None
    if STOCK not in builds or not options.seeds:
        raise CommandError("to measure your own program, give at least --stock and --seeds")
    for path in builds.values():
        if not path.is_file() or not os.access(path, os.X_OK):
            raise CommandError(f"'{path}' is not a program")
    for folder in filter(None, (options.seeds, options.directory)):
        if not folder.is_dir():
            raise CommandError(f"'{folder}' is not a folder")
    return Target(
        builds[STOCK].name,
        options.seeds,
        tuple(arguments),
        builds.__getitem__,
        flavors=builds.keys(),
        timeout_ms=TIMEOUT_MS,
        directory=options.directory,
    )
