"""afl-fuzz's command line, as far as the Python commands need to understand it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

# The options that take a value in some release of the engine, as in src/fuzz/options.c.
_TAKE_A_VALUE = "abBceEfFgGiIKlLmMopPsStTVwx"
_VALUE_OF_P = re.compile(r"profile$|explor|exploit|\d")
_VALUE_OF_L = re.compile(r"-?\d")


@dataclass(frozen=True)
class EngineCommand:
    options: list[tuple[str, str | None]]  # Each letter with its value, in order.
    target: list[str]

    def value(self, letter: str) -> str | None:
        return dict(self.options).get(letter)

    def without(self, letters: str) -> "EngineCommand":
        return EngineCommand([pair for pair in self.options if pair[0] not in letters], self.target)

    def words(self) -> list[str]:
        pairs = ((f"-{letter}", value) for letter, value in self.options)
        return [*(word for pair in pairs for word in pair if word is not None), "--", *self.target]


def _take_value(letter: str, rest: list[str]) -> str | None:
    """A bare -P means profile, and the value of -L is optional in AFL++ 5."""
    if letter == "P" and not (rest and _VALUE_OF_P.match(rest[0])):
        return "profile"
    if letter == "L" and not (rest and _VALUE_OF_L.match(rest[0])):
        return None
    return rest.pop(0) if rest else ""


def parse_engine_command(arguments: Sequence[str]) -> EngineCommand:
    """Read the words after the command's name as getopt does."""
    options: list[tuple[str, str | None]] = []
    rest = list(arguments)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        for index, letter in enumerate(word[1:], start=2):
            if letter in _TAKE_A_VALUE:
                options.append((letter, word[index:] or _take_value(letter, rest)))
                break
            options.append((letter, None))
    return EngineCommand(options, rest)
