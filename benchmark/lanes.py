"""Running jobs side by side, each on a core of its own.

The set-ups that a job compares all run on its core, because the cores of a virtual machine differ
in speed.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import groupby
from queue import SimpleQueue
from typing import TypeVar

from afl_rewind.command import CommandError

from .fuzzer import on_core
from .plan import NEED_THE_MACHINE, Job
from .results import Values

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], width: int
) -> Iterator[tuple[Item, Result]]:
    """In the order of their ends. After an error or Ctrl-C nothing more is started."""
    pool = ThreadPoolExecutor(width)
    try:
        futures = {pool.submit(work, item): item for item in items}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(job: Job) -> list[Values]:
    try:
        return job.measure()
    except CommandError as error:
        return [{"error": str(error)} for _ in job.keys]


def measure_all(jobs: Sequence[Job], cores: int) -> Iterator[tuple[Job, list[Values]]]:
    free: SimpleQueue[int] = SimpleQueue()
    for core in sorted(os.sched_getaffinity(0))[-cores:]:
        free.put(core)

    def on_a_free_core(job: Job) -> list[Values]:
        core = free.get()
        try:
            with on_core(core):
                return _attempt(job)
        finally:
            free.put(core)

    for is_alone, batch in groupby(jobs, lambda job: job.section in NEED_THE_MACHINE):
        if is_alone:
            yield from ((job, _attempt(job)) for job in batch)
        else:
            yield from in_parallel(on_a_free_core, batch, cores)
