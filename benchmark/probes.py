"""Looking at running processes from outside. Any of them may end at any moment."""

import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from afl_rewind.command import CommandError


def tool(name: str, package: str) -> str:
    path = shutil.which(name)
    if not path:
        raise CommandError(f"{name} is missing; install {package}, or run `make deps`")
    return path


def _read(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def _stat_fields(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the third, the state, onwards."""
    return _read(pid, "stat").rpartition(")")[2].split()


def _runs(pid: int, program: Path) -> bool:
    try:
        return program.samefile(f"/proc/{pid}/exe")
    except OSError:
        return False


def running(program: Path, below: int) -> list[int]:
    """The descendants of a process that execute `program`."""
    candidates = [int(entry.name) for entry in Path("/proc").glob("[0-9]*")]
    parents = {pid: _stat_fields(pid)[1:2] for pid in candidates if _runs(pid, program)}
    family = [below]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == [str(member)]]
    return family[1:]


def page_faults(pids: Iterable[int]) -> int:
    """Minor and major faults so far, with those of the children that they have reaped."""
    return sum(int(field) for pid in pids for field in _stat_fields(pid)[7:11])


def peak_kib(pids: Iterable[int]) -> int:
    """The largest resident size that any of them has had."""
    statuses = "".join(_read(pid, "status") for pid in pids)
    return max(map(int, re.findall(r"^VmHWM:\s+(\d+)", statuses, re.MULTILINE)), default=0)


def system_calls_per_run(pids: Sequence[int], run: Callable[[], int]) -> float | None:
    """Calls that reach the kernel from these processes and their children while `run` counts runs.

    None where the system does not let strace attach.
    """
    with tempfile.NamedTemporaryFile("r") as summary:
        command = [tool("strace", "strace"), "-f", "-c", "-U", "calls", "-o", summary.name]
        command += [f"-p{pid}" for pid in pids]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as strace:
            assert strace.stderr
            try:
                # It says one line about each process, whether or not it could attach.
                said = [strace.stderr.readline() for _ in pids]
                runs = run() if any("attached" in line for line in said) else 0
            finally:
                strace.send_signal(signal.SIGINT)
                strace.communicate()
        total = re.search(r"(\d+) +total", summary.read())
    return int(total[1]) / runs if total and runs else None
