"""What every command does alike: checking arguments, and ending."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from .terminal import printable, printable_lines


class CommandError(Exception):
    """A failure that the user can act on; shown without a traceback."""


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    cores = len(os.sched_getaffinity(0))
    about = f"replays at the same time ({cores})"
    parser.add_argument("-j", "--jobs", type=positive, default=cores, metavar="N", help=about)


def parse_with_command(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, list[str]]:
    """The options, and the words after the first --, of which argparse would drop another."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return parser.parse_args(words[:end]), words[end + 1 :]


def note(message: str) -> None:
    print(f"{os.path.basename(sys.argv[0])}: {printable(message)}", file=sys.stderr, flush=True)


def run(main: Callable[[], int | None], name: str | None = None) -> NoReturn:
    """Exit with the result of `main`, or with a message if it fails."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwind as on Ctrl-C, so that child processes and temporary files are cleaned up.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        status = main()
        sys.stdout.flush()
        sys.exit(status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except CommandError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    sys.exit(f"{name or os.path.basename(sys.argv[0])}: error: {printable_lines(message)}")
