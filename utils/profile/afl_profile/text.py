"""Summaries as text for people."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from afl_rewind.terminal import counted, printable, table

from .advice import campaign_advice, leading_bails, warnings
from .bail_advice import bail_advice
from .places import end_of_start_up, frame_text
from .profile_file import Frame, Profile
from .summary import Summary
from .verdict import TIME_PARTS, duration, time_shares, verdict

_WIDTH = 100
_SHORT_STACK_FRAMES = 12
_FILE_KINDS = {
    "cached": "read from memory",
    "missing": "known to be missing",
    "written": "written to memory",
    "kernel": "left to the kernel",
}


def _wrapped(text: str, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _rows(header: Sequence[str], rows: Sequence[Sequence[object]], limit: int | None) -> list[str]:
    lines = table(header, rows[:limit])
    if limit is not None and len(rows) > limit:
        lines.append(f"... and {len(rows) - limit} more; --all shows them")
    return [f"  {line}" for line in lines]


def _state(summary: Summary) -> str:
    return "running" if summary.running else "finished"


def _stability(summary: Summary) -> str:
    return "unknown" if summary.stability is None else f"{summary.stability:.2f}%"


def _headline(summary: Summary) -> Iterator[str]:
    yield printable(f"{summary.name} ({_state(summary)})")
    yield from _wrapped(verdict(summary), "  Verdict   ", " " * 12)
    for warning in warnings(summary):
        yield from _wrapped(warning, "  Warning   ", " " * 12)


def _advice(summary: Summary) -> Iterator[str]:
    advice = campaign_advice(summary)
    if advice:
        yield "What to do"
    for item in advice:
        yield from _wrapped(item, "  - ", "    ")


def _campaign(summary: Summary) -> Iterator[str]:
    number = summary.number
    yield "Campaign"
    if summary.command:
        yield printable(f"  Command   {summary.command}")
    yield from _wrapped(f"{summary.mode} ({summary.mode_reason})", "  Mode      ", " " * 12)
    if not summary.has_figures:
        return
    yield (
        f"  Speed     {number('execs_per_sec_profiling'):,.0f} execs/s while profiling, "
        f"{number('execs_per_sec_after'):,.0f} execs/s after it"
    )
    yield (
        f"  Runs      {number('runs_rewound'):,} rewound ({number('rewound_share'):.2f}%), "
        f"{number('runs_forked'):,} forked, {number('runs_profiling'):,} while profiling"
    )
    yield (
        f"  Watchdog  stability {_stability(summary)}, audits {number('audits'):,}, "
        f"mismatches {number('audit_mismatches'):,}, reprofiles {number('reprofiles')}"
    )


def _time(summary: Summary) -> Iterator[str]:
    rows = [
        (
            f"{share:6.1%}",
            duration(share * summary.mean_run_ns).rjust(9),
            TIME_PARTS.get(part, part),
        )
        for part, share in time_shares(summary).items()
        if share
    ]
    if rows:
        fork_ns = None if summary.has_peer else summary.profile.facts.get("fork_ns")
        beside = f"; a plain fork took {duration(fork_ns)} while profiling" if fork_ns else ""
        yield f"A run takes {duration(summary.mean_run_ns)} on average{beside}"
        yield from _rows([" Share", "  Per run", "Goes to"], rows, None)


def _stack(stack: Sequence[Frame], limit: int | None) -> Iterator[str]:
    if limit is not None:
        # What calls main is the same in every program.
        names = [frame.function for frame in stack]
        stack = stack[: names.index("main") + 1] if "main" in names else stack
    shown = stack if limit is None else stack[:_SHORT_STACK_FRAMES]
    for number, frame in enumerate(shown):
        yield printable(f"    #{number} {frame_text(frame)}")
    if len(stack) > len(shown):
        yield f"    ... and {len(stack) - len(shown)} more; --all shows them"


def _snapshot(summary: Summary, limit: int | None) -> Iterator[str]:
    profile = summary.profile
    if not profile.snapshot:
        return
    yield "Snapshot"
    yield from _wrapped(f"Taken {end_of_start_up(profile.snapshot, summary)}.", "  ", "  ")
    yield from _stack(profile.snapshot.stack, limit)
    if startup_ns := profile.facts.get("startup_ns"):
        yield f"  Start-up up to there takes {duration(startup_ns)}, and rewound runs skip it."


def _restored(profile: Profile, limit: int | None) -> Iterator[str]:
    pages = profile.facts.get("restored_pages", 0)
    yield f"Restored after each run: {pages} pages of globals, heap and stack"
    # The executable comes first in the profile, and stays first.
    libraries = list(dict.fromkeys(variable.library for variable in profile.globals))
    variables = sorted(
        profile.globals, key=lambda v: (libraries.index(v.library), -v.changed_bytes)
    )
    rows = [(PurePath(v.library).name, v.bytes, v.changed_bytes, v.name) for v in variables]
    if rows:
        yield from _rows(["Library", "Bytes", "Changed", "Global"], rows, limit)


def _files(profile: Profile, limit: int | None) -> Iterator[str]:
    yield "Files" if profile.files else "Files: none recorded"
    rows = [(_FILE_KINDS.get(f.kind, f.kind), f.bytes, f.path) for f in profile.files]
    if rows:
        yield from _rows(["Treatment", "Bytes", "Path"], rows, limit)
    if profile.facts.get("virtual_sockets"):
        yield "  Sockets within the process are virtual."


def _calls(profile: Profile, limit: int | None) -> Iterator[str]:
    runs = max(profile.facts.get("runs_observed", 0), 1)
    calls = sorted(profile.syscalls, key=lambda call: -call.count)
    rows = [
        (call.name, f"{call.count / runs:.3g}", call.action)
        for call in calls
        if call.action in ("passed", "undone")
    ]
    yield "System calls that still reach the kernel" + ("" if rows else ": none")
    if rows:
        yield from _rows(["Call", "Per run", "Class"], rows, limit)
    if emulated := [call.name for call in calls if call.action == "emulated"]:
        yield from _wrapped(", ".join(emulated), "  Emulated: ", "    ")


def _bails(summary: Summary, limit: int | None) -> Iterator[str]:
    profile, advised = summary.profile, leading_bails(summary)
    yield "What made inputs bail to a plain fork" + ("" if profile.bails else ": nothing")
    for bail in sorted(profile.bails, key=lambda bail: -bail.count):
        call = bail.call or bail.syscall
        cause = f"{call}: {bail.reason}" if call else bail.reason
        yield from _wrapped(f"{counted(bail.count, 'time')}, {cause}", "  ", "    ")
        yield from _stack(bail.stack, limit)
        if bail not in advised:
            yield from _wrapped(bail_advice(bail, profile, summary.has_vfs), "    ", "    ")


def _history(profile: Profile) -> Iterator[str]:
    if profile.history:
        yield "Mode changes"
    for event in profile.history:
        lead = printable(f"  {event.seconds:8.1f} s  {event.mode:9}  ")
        yield from _wrapped(event.reason, lead, " " * len(lead))


def describe(summary: Summary, limit: int | None) -> str:
    """One instance in full, with at most `limit` rows to a table."""
    profile = summary.profile
    parts = [_headline(summary), _advice(summary), _campaign(summary), _time(summary)]
    parts.append(_snapshot(summary, limit))
    was_observed = profile.facts.get("runs_observed") or profile.bails
    if was_observed:
        parts += [_bails(summary, limit), _calls(profile, limit), _files(profile, limit)]
    parts.append(_history(profile))
    if was_observed:
        parts.append(_restored(profile, limit))
    return "\n\n".join(filter(None, map("\n".join, parts)))


def overview(summaries: Sequence[Summary]) -> str:
    """One row for each instance."""

    def row(summary: Summary) -> list[str]:
        speed = f"{summary.number('execs_per_sec_after'):,.0f}"
        share = f"{summary.number('rewound_share'):.2f}%"
        ours = [speed, share] if summary.has_figures else ["-", "-"]
        return [summary.name, _state(summary), summary.mode, *ours, _stability(summary)]

    header = ["Instance", "State", "Mode", "Execs/s", "Rewound", "Stability"]
    return "\n".join(table(header, map(row, summaries)))
