"""Running chosen inputs through a fork server, stock or ours, with replay.c as the engine."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support import environment

HERE = Path(__file__).parent
ASAN_OPTIONS = "abort_on_error=1:detect_leaks=0:symbolize=0:allocator_may_return_null=1"


@dataclass
class Result:
    """One run's answer, and the server's counters after it."""

    status: int
    timed_out: int
    map: int
    logged: int
    rewound: int
    forked: int
    unconfirmed: int
    audits: int
    mismatches: int
    workers: int
    restored_pages: int
    startup_calls: int
    traps: int
    page_faults: int
    by_draws: int
    stock: int
    origin: int
    bails: list[str]
    broken: str
    refusal: str

    @property
    def behaviour(self):
        return self.status, self.map


class Replay:
    """A fork server for `target`, working in `folder`/cwd. With no @@ the input is stdin."""

    may_break = False  # Whether the target is allowed to break the runtime's invariants.

    def __init__(self, driver, folder, target, mode="rewind", timeout_ms=20000, env=None):
        self.out, self.cwd = folder / "out", folder / "cwd"
        self.out.mkdir(exist_ok=True)
        self.cwd.mkdir(exist_ok=True)
        words = [mode, self.out, timeout_ms]
        words.append("file" if "@@" in target else "stdin")
        words += [self.out / "input" if word == "@@" else word for word in target]
        self.process = subprocess.Popen(
            [str(word) for word in [driver, *words]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.cwd,
            env=environment(ASAN_OPTIONS=ASAN_OPTIONS, **(env or {})),
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(timeout=90)
        self.process.stdout.close()

    def send(self, data):
        self.process.stdin.write(data.hex() + "\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, "the fork server broke the protocol"
        result = Result(**json.loads(line))
        assert self.may_break or not result.broken
        return result

    def run(self, data):
        self.send(data)
        return self.receive()

    def run_all(self, inputs):
        return [self.run(data) for data in inputs]


def state_and_parent(pid):
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (OSError, ValueError):
        return "Z", 0
    return state, int(parent)


def is_alive(pid):
    return state_and_parent(pid)[0] != "Z"


def children(parent):
    """The live children of a process."""
    pids = sorted(int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if state_and_parent(pid)[1] == parent and is_alive(pid)]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value
