"""One summary of all instances, read from their folders."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afl_rewind.campaign import CampaignError, Instance, instances_in
from afl_rewind.terminal import counted, table

from . import slurm
from .plan import Plan, state_folder

_LOG_PERIOD_SECONDS = 60
_OUR_RUNS = ("runs_profiling", "runs_rewound", "runs_forked")


@dataclass(frozen=True)
class Row:
    name: str
    state: str
    mode: str
    execs_per_sec: int
    execs: int
    edges: int
    queue: int
    crashes: int
    hangs: int


def _number(stats: dict[str, str], key: str) -> int:
    whole = stats.get(key, "").partition(".")[0]
    return int(whole) if whole.isdecimal() and len(whole) < 20 else 0


def _count(instance: Instance, *patterns: str) -> int:
    total = 0
    for folder in (folder for pattern in patterns for folder in instance.folder.glob(pattern)):
        with suppress(OSError):  # An engine that resumes renames its folders.
            total += sum(name.startswith("id") for name in os.listdir(folder))
    return total


def _row(instance: Instance, slurm_state: str | None) -> Row:
    """The engine's statistics are up to a minute old, so ours and the folders come first."""
    engine, ours = instance.engine_stats(), instance.profile_stats()
    state = slurm_state or ("running" if instance.is_running() else "stopped")
    speed = _number(ours, "execs_per_sec_after") or _number(ours, "execs_per_sec_profiling")
    return Row(
        name=instance.folder.name,
        state=state,
        mode=ours.get("mode", "-"),
        execs_per_sec=(speed or _number(engine, "execs_per_sec")) if state == "running" else 0,
        execs=max(_number(engine, "execs_done"), sum(_number(ours, key) for key in _OUR_RUNS)),
        edges=_number(engine, "edges_found"),
        queue=_count(instance, "queue"),
        crashes=_count(instance, "crashes", "crashes.*"),
        hangs=_count(instance, "hangs", "hangs.*"),
    )


def known_instances(out: Path) -> list[Instance]:
    """Those of the plan, in its order, followed by any others in the folder."""
    planned = Plan.load(out).names if (state_folder(out) / "plan.json").exists() else []
    names = dict.fromkeys([*planned, *(instance.folder.name for instance in instances_in(out))])
    if not names:
        raise CampaignError(f"'{out}' holds no campaign; name the folder given with -o")
    return [Instance(out / name) for name in names]


def read_rows(out: Path) -> list[Row]:
    states = slurm.task_states(out)
    return [_row(instance, states.get(i)) for i, instance in enumerate(known_instances(out))]


def totals(rows: Sequence[Row]) -> dict[str, int]:
    sums = {
        key: sum(getattr(row, key) for row in rows)
        for key in ("execs_per_sec", "execs", "crashes", "hangs")
    }
    running = sum(row.state == "running" for row in rows)
    return {"running": running, **sums, "edges": max(row.edges for row in rows)}


def headline(rows: Sequence[Row]) -> str:
    total = totals(rows)
    return (
        f"{total['running']} of {len(rows)} running: {total['execs_per_sec']:,} execs/s, "
        f"{counted(total['execs'], 'exec')}, {counted(total['edges'], 'edge')}, "
        f"{counted(total['crashes'], 'crash', 'crashes')}, {counted(total['hangs'], 'hang')}"
    )


def as_lines(rows: Sequence[Row]) -> list[str]:
    def cells(row: Row) -> list[str]:
        numbers = (row.execs_per_sec, row.execs, row.edges, row.queue, row.crashes, row.hangs)
        return [row.name, row.state, row.mode, *(f"{number:,}" for number in numbers)]

    header = ["INSTANCE", "STATE", "MODE", "EXECS/S", "EXECS", "EDGES", "QUEUE", "CRASHES", "HANGS"]
    return [headline(rows), "", *table(header, map(cells, rows))]


class LiveSummary:
    """Redrawn in place on a terminal. In a log it is one line a minute."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self.is_on_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._height = 0
        self._log_at = time.monotonic() + _LOG_PERIOD_SECONDS

    def _draw(self, lines: Sequence[str]) -> None:
        erase = f"\x1b[{self._height}F\x1b[J" if self._height else ""
        print(erase + "\n".join(lines), flush=True)
        self._height = len(lines)

    def keep_above(self) -> None:
        """Leave what is on the screen, because a message is about to follow it."""
        self._height = 0

    def update(self) -> None:
        if self.is_on_terminal:
            columns, height = os.get_terminal_size()
            lines = as_lines(read_rows(self._out))[: (height or 24) - 1]
            self._draw([line[: (columns or 80) - 1] for line in lines])
        elif time.monotonic() >= self._log_at:
            self._log_at += _LOG_PERIOD_SECONDS
            print(headline(read_rows(self._out)), flush=True)

    def finish(self) -> None:
        self._draw(as_lines(read_rows(self._out)))
