"""Progress bars, tables, and text that is safe to show."""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Self

_BAR_CELLS = 20
_ERASE_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    """Escape control characters and undecodable bytes, which file names and targets may hold."""

    def escape(character: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))

    return "".join(c if c.isprintable() else escape(c) for c in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines with aligned columns."""
    cells = [list(header), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


class Progress:
    """A bar on standard error. In a log it becomes a line at each tenth of the way."""

    def __init__(self, total: int, label: str) -> None:
        self._total = total
        self._label = label
        self._done = 0
        self._detail = ""
        self._start = time.monotonic()
        self._on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._tenths_logged = -1

    def __enter__(self) -> Self:
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        if self._on_terminal:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)

    def describe(self, detail: str) -> None:
        """Say what is being done now."""
        self._detail = printable(detail)
        self._draw()

    def advance(self) -> None:
        self._done += 1
        self._draw()

    def _draw(self) -> None:
        share = self._done / self._total if self._total else 1.0
        bar = ("#" * int(share * _BAR_CELLS)).ljust(_BAR_CELLS, "-")
        minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
        line = f"{self._label} [{bar}] {self._done}/{self._total} {minutes}:{seconds:02}"
        if self._on_terminal:
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            shown = f"{line} {self._detail}"[: columns - 1]
            print(_ERASE_LINE + shown, end="", file=sys.stderr, flush=True)
        elif int(share * 10) > self._tenths_logged:
            self._tenths_logged = int(share * 10)
            print(line, file=sys.stderr, flush=True)
