"""Where a run that timed out spins or waits, from samples of its threads' stacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .report import Frame, parse_stack

_SAMPLE = re.compile(r"^thread (\d+) (.*)\n((?: +#.*\n)*)", re.MULTILINE)
_FUTEX, _WAIT4, _WAITID = "202", "61", "247"
_PRIVATE = 0x80


@dataclass(frozen=True)
class Hang:
    kind: str  # "spin" or "wait".
    stack: tuple[Frame, ...]  # From the innermost function that the thread never left.
    places: frozenset[str]  # Where it was seen in that function.

    def signature(self, depth: int) -> tuple[str, ...]:
        """Equal for two hangs in the same function. Their `places` tell its loops apart."""
        names = [frame.function for frame in self.stack[:1]]
        return (self.kind, *names, *(frame.place for frame in self.stack[1:depth]))


@dataclass(frozen=True)
class _Sample:
    call: list[str]  # The words of /proc/ID/syscall.
    stack: str

    def blame(self) -> int:
        """Highest for a thread that runs, and lowest for one that waits for another's end."""
        if self.call[0] == "running":
            return 2
        # The kernel ends a join, so unlike the waits for locks, it is not private.
        joins = self.call[0] == _FUTEX and not int(self.call[2], 16) & _PRIVATE
        return 0 if joins or self.call[0] in (_WAIT4, _WAITID) else 1


def _identity(frame: Frame) -> str:
    return frame.function or frame.place


def _narrow(kind: str, stacks: Sequence[tuple[Frame, ...]]) -> Hang:
    if not stacks:
        return Hang(kind, (), frozenset())
    always = set.intersection(*({_identity(frame) for frame in stack} for stack in stacks))

    def outer_part(stack: tuple[Frame, ...]) -> tuple[Frame, ...]:
        return stack[next((i for i, frame in enumerate(stack) if _identity(frame) in always), 0) :]

    parts = Counter(map(outer_part, stacks))
    usual = max(parts, key=lambda part: (part[0].has_line, parts[part]))
    places = {part[0].place for part in parts if part[0].has_line == usual[0].has_line}
    return Hang(kind, usual, frozenset(places))


def understand_hang(stacks: str, symbolize: Callable[[str], str], is_fresh: bool) -> Hang:
    threads = defaultdict(list)
    for thread, call, stack in _SAMPLE.findall(stacks):
        threads[int(thread)].append(_Sample(call.split(), stack))
    # In a fresh run the target is the last process, and the others wait for it.
    samples = max(
        reversed(threads.values()) if is_fresh else threads.values(),
        key=lambda samples: sum(sample.blame() for sample in samples if sample.stack),
        default=[],
    )
    running = sum(sample.call[0] == "running" for sample in samples)
    parsed = [parse_stack(symbolize(sample.stack)) for sample in samples if sample.stack]
    return _narrow("spin" if 2 * running > len(samples) else "wait", parsed)
