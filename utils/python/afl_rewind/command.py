"""What every command does alike: checking arguments, and ending."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from .terminal import printable


class CommandError(Exception):
    """A failure that the user can act on; shown without a traceback."""


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def run(main: Callable[[], int | None], name: str | None = None) -> NoReturn:
    """Exit with the result of `main`, or with a message if it fails."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwind as on Ctrl-C, so that child processes and temporary files are cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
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
    lines = "\n".join(map(printable, message.split("\n")))
    sys.exit(f"{name or os.path.basename(sys.argv[0])}: error: {lines}")
