"""What the tests of servers share. Every real socket is on loopback."""

import socket
from pathlib import Path

from support import BIN, run

SOURCES = Path(__file__).parent / "faulty"
DELIMITER = b"-=^..^=-"
SEED, CRASH = b"Hello" + DELIMITER + b"more", b"Hello" + DELIMITER + b"!ore"
REPORT = "heap-buffer-overflow"


def real_socket(kind=socket.SOCK_STREAM):
    """A bound socket that never blocks, and its port."""
    own = socket.socket(socket.AF_INET, kind)
    own.bind(("127.0.0.1", 0))
    own.setblocking(False)
    if kind == socket.SOCK_STREAM:
        own.listen()
    return own, own.getsockname()[1]


def run_input(work, data, command, setting, **variables):
    (work / "input").write_bytes(data)
    env = {"AFL_PROFILE_SOCKET": setting, **variables}
    return run([BIN / "afl-run", work / "input", "--", *command], env=env, cwd=work, check=False)
