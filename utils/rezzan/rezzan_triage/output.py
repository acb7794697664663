"""The result, as tables or as JSON."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from afl_rewind.report import Frame, Report
from afl_rewind.terminal import counted, printable, table

from .bugs import Bug, Triage
from .examine import CRASHES, HANGS, UNCONFIRMED, Saved

_LISTED_LINES = 20
_LIST_HEADINGS = {
    CRASHES: "did not crash again",
    HANGS: "did not hang again",
    UNCONFIRMED: f"in {UNCONFIRMED}, which crashed only a rewound process",
}


def _where(stack: Sequence[Frame]) -> str:
    return str(stack[0]) if stack else "(no stack)"


def _object(report: Report) -> str:
    if report.allocation:
        return f" (block from {_where(report.allocation)})"
    return f" (variable {report.variable})" if report.variable else ""


def _bug_lines(triage: Triage) -> list[str]:
    def row(bug: Bug) -> list[object]:
        report, path = bug.report, bug.minimized or bug.inputs[0].path
        where = _where(report.stack)
        if report.is_ambiguous(triage.depth) and rows_at[report.kind, where] > 1:
            where += _object(report)
        return [
            report.kind,
            report.access or "-",
            where,
            len(bug.inputs),
            path.stat().st_size,
            path,
        ]

    bugs = triage.bugs()
    rows_at = Counter((bug.report.kind, _where(bug.report.stack)) for bug in bugs)
    if not bugs and not triage.replayed[CRASHES]:
        return ["The campaign has saved no crashes."]
    last = "MINIMIZED INPUT" if bugs and bugs[0].minimized else "SMALLEST INPUT"
    header = ["KIND", "ACCESS", "WHERE", "CRASHES", "BYTES", last]
    crashes = counted(sum(len(bug.inputs) for bug in bugs), "crash", "crashes")
    lines = [*table(header, map(row, bugs)), ""] if bugs else []
    return [*lines, f"{counted(len(bugs), 'bug')} in {crashes}."]


def _hang_lines(triage: Triage) -> list[str]:
    stalls = triage.stalls()
    if not stalls:
        return []
    rows = [
        [s.hang.kind, _where(s.hang.stack), len(s.inputs), s.inputs[0].size, s.inputs[0].path]
        for s in stalls
    ]
    hangs = counted(sum(len(stall.inputs) for stall in stalls), "hang")
    lines = table(["KIND", "WHERE", "HANGS", "BYTES", "SMALLEST INPUT"], rows)
    return ["", *lines, "", f"{hangs} in {counted(len(stalls), 'place')}."]


def _listed_lines(triage: Triage, origin: str) -> list[str]:
    listed = triage.listed[origin]
    if not listed:
        return []
    lines = [printable(f"  {path}: {ending}") for path, ending in listed[:_LISTED_LINES]]
    if len(listed) > _LISTED_LINES:
        lines.append(f"  ... and {len(listed) - _LISTED_LINES:,} more; --json lists them")
    return [f"{counted(len(listed), 'input')} {_LIST_HEADINGS[origin]}:", *lines]


def as_text(triage: Triage) -> str:
    lines = [*_bug_lines(triage), *_listed_lines(triage, CRASHES)]
    lines += [*_listed_lines(triage, UNCONFIRMED), *_hang_lines(triage)]
    return "\n".join([*lines, *_listed_lines(triage, HANGS)])


def _group(kind: str, stack: Sequence[Frame], inputs: Sequence[Saved]) -> dict[str, object]:
    return {
        "kind": kind,
        "stack": [asdict(frame) for frame in stack],
        "count": len(inputs),
        "smallest_input": str(inputs[0].path),
        "smallest_bytes": inputs[0].size,
        "inputs": [str(saved.path) for saved in inputs],
    }


def _bug(bug: Bug) -> dict[str, object]:
    report = bug.report
    return _group(report.kind, report.stack, bug.inputs) | {
        "access": report.access or None,
        "allocation": [asdict(frame) for frame in report.allocation],
        "variable": report.variable or None,
        "needs_draws": bug.inputs[0].target.draws is not None,
        "minimized_input": bug.minimized and str(bug.minimized),
        "report": report.text,
    }


def _endings(listed: Sequence[tuple[Path, str]]) -> list[dict[str, str]]:
    return [{"input": str(path), "reason": ending} for path, ending in listed]


def as_json(triage: Triage) -> str:
    document = {
        "crashes": triage.replayed[CRASHES],
        "bugs": [_bug(bug) for bug in triage.bugs()],
        "not_reproduced": _endings(triage.listed[CRASHES]),
        "unconfirmed": _endings(triage.listed[UNCONFIRMED]),
        "hangs": [_group(s.hang.kind, s.hang.stack, s.inputs) for s in triage.stalls()],
        "hangs_not_reproduced": _endings(triage.listed[HANGS]),
    }
    return json.dumps(document, indent=2)
