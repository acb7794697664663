"""The result, as a table or as JSON."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict

from afl_rewind.terminal import printable, table

from .bugs import Bug, Replayed
from .report import Frame


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _why_not(result: Replayed) -> str:
    status = result.outcome.status
    return "timed out" if status is None else f"exited with status {status}"


def _where(stack: Sequence[Frame]) -> str:
    if not stack:
        return "(no stack)"
    top = stack[0]
    name = top.function if len(top.function) <= 48 else top.function[:45] + "..."
    return f"{name} {os.path.basename(top.place)}".strip()


def as_text(bugs: Sequence[Bug], results: Sequence[Replayed]) -> str:
    if not results:
        return "The campaign has saved no crashes."
    header = ["KIND", "ACCESS", "WHERE", "CRASHES", "BYTES", "SMALLEST INPUT"]
    rows = [
        [
            bug.report.kind,
            bug.report.access or "-",
            _where(bug.report.stack),
            len(bug.crashes),
            bug.crashes[0].size,
            bug.crashes[0].path,
        ]
        for bug in bugs
    ]
    lines = [*table(header, rows), ""] if bugs else []
    quiet = [result for result in results if not result.report]
    crashes = _count(len(results) - len(quiet), "crash", "crashes")
    lines.append(f"{_count(len(bugs), 'bug', 'bugs')} in {crashes}.")
    if quiet:
        lines.append(f"{_count(len(quiet), 'input', 'inputs')} did not crash again:")
        lines += [f"  {printable(str(result.crash.path))}: {_why_not(result)}" for result in quiet]
    return "\n".join(lines)


def as_json(bugs: Sequence[Bug], results: Sequence[Replayed]) -> str:
    document = {
        "crashes": len(results),
        "bugs": [
            {
                "kind": bug.report.kind,
                "access": bug.report.access or None,
                "stack": [asdict(frame) for frame in bug.report.stack],
                "count": len(bug.crashes),
                "smallest_input": str(bug.crashes[0].path),
                "smallest_bytes": bug.crashes[0].size,
                "inputs": [str(crash.path) for crash in bug.crashes],
                "report": bug.report.text,
            }
            for bug in bugs
        ],
        "not_reproduced": [
            {"input": str(result.crash.path), "reason": _why_not(result)}
            for result in results
            if not result.report
        ],
    }
    return json.dumps(document, indent=2)
