"""Reading a sanitizer's report. ReZZan and the sanitizers of LLVM share one layout."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass

from .replay import Outcome

_TOOL = r"(?:ReZZan|\w+Sanitizer)"
_HEADER = re.compile(rf"==\d+== ?(?:ERROR|WARNING): {_TOOL}: (\S+)|(?m:^\S+: runtime error: )")
_SUMMARY = re.compile(rf"^SUMMARY: {_TOOL}: ([A-Za-z][\w-]*)", re.MULTILINE)
_ACCESS = re.compile(r"^(READ|WRITE) of size (\d+)", re.MULTILINE)
_STACK = re.compile(r"(?:^ +#\d+ 0x.*\n)+", re.MULTILINE)
_ALLOCATION = re.compile(rf"allocated by thread .*\n({_STACK.pattern})", re.MULTILINE)
_GLOBAL = re.compile(r"is located (\d+) bytes [a-z ]+ global variable '(.*?)' defined")
# As ReZZan names a local variable, and as ASan does.
_LOCAL = re.compile(r"on the stack, in variable (.+)|'(.*)'.* <== Memory access")
_FRAME = re.compile(r" +#\d+ 0x[0-9a-f]+ +(?:in )?(.*?)(?: \(BuildId: \w+\))?")
_IN_MODULE = re.compile(r"(.*?) ?\(((?:/|\.\.?/|<unknown).*|[^()]*\+0x[0-9a-f]+)\)")
# Both a C++ name and a path may hold spaces. A C name has none, and a signature has parentheses.
_IN_SOURCE = [
    re.compile(rf"({function}) (\S.*?:\d+)(?::\d+)?")
    for function in (r"[^/]*?(?:operator/=?)?[^/]*?(?= \.{0,2}/)", r".*\)(?: const| &&?)*", r"\S+")
]

# Frames between the program's mistake and the report: the sanitizer's own, and libc's.
_RUNTIME_FUNCTION = re.compile(
    r"_+(rezzan|[almt]san|ubsan|sanitizer|interceptor|vdso)|_*GI_|operator (new|delete)"
    r"|(m|c|re)alloc$|free$"
)
_RUNTIME_PLACE = re.compile(
    r"/lib(c|stdc\+\+|c\+\+abi|gcc_s)\.so|instrumentation/(rezzan|rewind|base)/|compiler-rt/|utils/vfs/|/librewind\.so"
    r"|sysdeps/|\[vdso"
    r"|^(\./)?(nptl|signal|stdlib|assert|malloc|libio|debug|csu|string|stdio-common|posix|io|time)/\.{1,2}/"
)
# Without a sanitizer, only its depth tells an overflow of the stack from another fault.
_OVERFLOW_FRAMES = 120


@dataclass(frozen=True)
class Frame:
    function: str  # Empty if unknown.
    place: str  # FILE:LINE, or else MODULE+OFFSET.

    @property
    def is_runtime(self) -> bool:
        return bool(_RUNTIME_FUNCTION.match(self.function) or _RUNTIME_PLACE.search(self.place))

    @property
    def has_line(self) -> bool:
        return bool(re.search(r":[1-9]\d*$", self.place))

    def __str__(self) -> str:
        name = self.function if len(self.function) <= 48 else self.function[:45] + "..."
        return f"{name} {self.place.rpartition('/')[2]}".strip()


@dataclass(frozen=True)
class Report:
    kind: str
    access: str = ""
    stack: tuple[Frame, ...] = ()  # The program's own frames, innermost first.
    text: str = ""
    allocation: tuple[Frame, ...] = ()  # Where the block that was hit came from.
    variable: str = ""  # Or the variable that was hit.

    def is_ambiguous(self, depth: int) -> bool:
        """Whether the stack may stand for several lines, which the optimizer has merged."""
        return not all(frame.has_line for frame in self.stack[:depth])

    def signature(self, depth: int) -> tuple[str, ...]:
        """Equal for two crashes of the same bug."""
        if self.kind == "stack-overflow":
            # The stack may run out anywhere in the cycle of calls, or in a leaf below it.
            names = [frame.function or frame.place for frame in self.stack]
            cycle = sorted({name for name in names if names.count(name) > 2})
            if cycle:
                return (self.kind, *cycle)
        places = [frame.place for frame in self.stack[:depth]]
        if self.is_ambiguous(depth):
            places += [self.variable, *(frame.place for frame in self.allocation[:depth])]
        return (self.kind, *places)


def parse_frame(line: str) -> Frame:
    found = _FRAME.fullmatch(line)
    text = found[1] if found else line
    for pattern in (*_IN_SOURCE, _IN_MODULE):
        if parts := pattern.fullmatch(text):
            return Frame(parts[1], parts[2])
    return Frame(text.partition(" ")[0], text)


def parse_stack(text: str) -> tuple[Frame, ...]:
    """The program's own frames in the first stack of `text`; all of them if it has none."""
    stack = _STACK.search(text)
    frames = [parse_frame(line) for line in stack[0].split("\n")[:-1]] if stack else []
    own = [frame for frame in frames if not frame.is_runtime and frame.function != "_start"]
    return tuple(own or frames)


def _variable(text: str) -> str:
    if local := _LOCAL.search(text):
        return local[1] or local[2]
    # ASan names the globals on both sides of an address.
    return min(((int(gap), name) for gap, name in _GLOBAL.findall(text)), default=(0, ""))[1]


def _from_text(errors: str, symbolize: Callable[[str], str]) -> Report | None:
    headers = list(_HEADER.finditer(errors))
    if not headers:
        return None
    text = symbolize(errors[headers[-1].start() :])
    summary, access = _SUMMARY.search(text), _ACCESS.search(text)
    allocation = _ALLOCATION.search(text)
    kind = summary[1] if summary else headers[-1][1] or "undefined-behavior"
    return Report(
        kind="memory-leak" if headers[-1][1] == "detected" else kind.rstrip(":"),
        access=f"{access[1]} {access[2]}" if access else "",
        stack=parse_stack(text),
        text=text,
        allocation=parse_stack(allocation[1]) if allocation else (),
        variable=_variable(text),
    )


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name.removeprefix("SIG")
    except ValueError:
        return f"signal-{number}"


def understand(
    outcome: Outcome, crash_exit_code: int | None, symbolize: Callable[[str], str] = str
) -> Report | None:
    """What went wrong in a run, or None if it did not crash."""
    if outcome.status is None or (outcome.status == 0 and crash_exit_code != 0):
        return None
    reports = [report for log in outcome.logs if (report := _from_text(log, symbolize))]
    if reports:
        # A parent that aborts because its child has crashed says less than the child.
        return min(reversed(reports), key=lambda report: report.kind == "ABRT")
    # A sanitizer that cannot open its log, as after a chroot, falls back on standard error.
    if report := _from_text(outcome.errors, symbolize):
        return report
    if outcome.status < 0:
        text = symbolize(outcome.stacks)
        kind, stack = signal_name(-outcome.status), parse_stack(text)
        is_overflow = kind == "SEGV" and len(stack) >= _OVERFLOW_FRAMES
        return Report("stack-overflow" if is_overflow else kind, stack=stack, text=text)
    return Report(f"exit-{outcome.status}") if outcome.status == crash_exit_code else None
