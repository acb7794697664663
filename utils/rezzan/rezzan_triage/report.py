"""Reading a sanitizer's report. ReZZan and the sanitizers of LLVM share one layout."""

import re
import signal
from dataclasses import dataclass

from .replay import Outcome

_TOOL = r"(?:ReZZan|\w+Sanitizer)"
_HEADER = re.compile(rf"==\d+== ?(?:ERROR|WARNING): {_TOOL}: (\S+)")
_SUMMARY = re.compile(rf"^SUMMARY: {_TOOL}: ([A-Za-z][\w-]*)", re.MULTILINE)
_ACCESS = re.compile(r"^(READ|WRITE) of size (\d+)", re.MULTILINE)
_STACK = re.compile(r"(?:^ +#\d+ 0x.*\n)+", re.MULTILINE)
_FRAME = re.compile(r" +#\d+ 0x[0-9a-f]+ +(?:in )?(.*?)(?: \(BuildId: \w+\))?")
_IN_MODULE = re.compile(r"(.*?) ?\(((?:/|\.\.?/|<unknown).*|[^()]*\+0x[0-9a-f]+)\)")
# Both a C++ name and a path may hold spaces. A C name has none, and a signature has parentheses.
_IN_SOURCE = [
    re.compile(rf"({function}) (\S.*?:\d+)(?::\d+)?")
    for function in (r"[^/]*?(?:operator/=?)?[^/]*?(?= \.{0,2}/)", r".*\)(?: const| &&?)*", r"\S+")
]

# Frames between the program's mistake and the report: the sanitizer's own, and libc's.
_RUNTIME_FUNCTION = re.compile(r"__(rezzan|asan|msan|ubsan|sanitizer|interceptor)|_*GI_")
_RUNTIME_PLACE = re.compile(
    r"/lib(c|stdc\+\+|c\+\+abi|gcc_s)\.so|instrumentation/rezzan/|compiler-rt/|sysdeps/"
    r"|^(\./)?(nptl|signal|stdlib|assert|malloc|libio|debug|csu|string|stdio-common)/\.{1,2}/"
)


@dataclass(frozen=True)
class Frame:
    function: str  # Empty if unknown.
    place: str  # FILE:LINE, or else MODULE+OFFSET.

    @property
    def is_runtime(self) -> bool:
        return bool(_RUNTIME_FUNCTION.match(self.function) or _RUNTIME_PLACE.search(self.place))


@dataclass(frozen=True)
class Report:
    kind: str
    access: str = ""
    stack: tuple[Frame, ...] = ()  # The program's own frames, innermost first.
    text: str = ""

    def signature(self, depth: int) -> tuple[str, ...]:
        """Equal for two crashes of the same bug."""
        if self.kind == "stack-overflow":
            # The stack may run out anywhere in the cycle of calls, or in a leaf below it.
            names = [frame.function or frame.place for frame in self.stack]
            cycle = sorted({name for name in names if names.count(name) > 2})
            if cycle:
                return (self.kind, *cycle)
        return (self.kind, *(frame.place for frame in self.stack[:depth]))


def parse_frame(line: str) -> Frame:
    found = _FRAME.fullmatch(line)
    text = found[1] if found else line
    for pattern in (*_IN_SOURCE, _IN_MODULE):
        if parts := pattern.fullmatch(text):
            return Frame(parts[1], parts[2])
    return Frame(text.partition(" ")[0], text)


def _from_text(errors: str) -> Report | None:
    headers = list(_HEADER.finditer(errors))
    if not headers:
        return None
    text = errors[headers[-1].start() :]
    summary, access, stack = _SUMMARY.search(text), _ACCESS.search(text), _STACK.search(text)
    frames = [parse_frame(line) for line in stack[0].splitlines()] if stack else []
    return Report(
        kind=(summary or headers[-1])[1].rstrip(":"),
        access=f"{access[1]} {access[2]}" if access else "",
        stack=tuple([frame for frame in frames if not frame.is_runtime] or frames),
        text=text,
    )


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name.removeprefix("SIG")
    except ValueError:
        return f"signal-{number}"


def understand(outcome: Outcome, crash_exit_code: int | None) -> Report | None:
    """What went wrong in a run, or None if it did not crash."""
    if outcome.status is None:
        return None
    if outcome.status != 0 and (report := _from_text(outcome.errors)):
        return report
    if outcome.status < 0:
        return Report(_signal_name(-outcome.status))
    return Report(f"exit-{outcome.status}") if outcome.status == crash_exit_code else None
