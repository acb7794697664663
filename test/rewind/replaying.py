"""Running chosen inputs through a fork server, stock or ours, with replay.c as the engine."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support import LIB, environment

HERE = Path(__file__).parent
SIGNATURES = {
    b"##SIG_AFL_PERSISTENT##": "__AFL_PERSISTENT",
    b"##SIG_AFL_DEFER_FORKSRV##": "__AFL_DEFER_FORKSRV",
}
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
    server: int
    refusal: str

    @property
    def behaviour(self):
        return self.status, self.map


class Replay:
    """A fork server for `target`, working in `folder`/cwd. With no @@ the input is stdin."""

    def __init__(self, driver, folder, target, mode="rewind", timeout_ms=20000, env=None):
        self.out, self.cwd = folder / "out", folder / "cwd"
        self.out.mkdir(exist_ok=True)
        self.cwd.mkdir(exist_ok=True)
        program = Path(target[0]).read_bytes()
        settings = {name: "1" for mark, name in SIGNATURES.items() if mark in program}
        # LD_PRELOAD cannot name a path with spaces.
        self.runtime = os.open(LIB / "librewind.so", os.O_RDONLY)
        words = [mode, f"/proc/{os.getpid()}/fd/{self.runtime}", self.out, timeout_ms]
        words.append("file" if "@@" in target else "stdin")
        words += [self.out / "input" if word == "@@" else word for word in target]
        self.process = subprocess.Popen(
            [str(word) for word in [driver, *words]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.cwd,
            env=environment(ASAN_OPTIONS=ASAN_OPTIONS, **settings, **(env or {})),
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(timeout=90)
        self.process.stdout.close()
        os.close(self.runtime)

    def send(self, data):
        self.process.stdin.write(data.hex() + "\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, "the fork server broke the protocol"
        return Result(**json.loads(line))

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
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
