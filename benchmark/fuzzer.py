"""Running afl-fuzz on a target, with all of its files on tmpfs."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from afl_rewind.campaign import Instance
from afl_rewind.command import CommandError

from .catalog import Config, Target
from .toolchain import BIN, environment, stock_bin

PATIENCE_SECONDS = 90
PROFILING_SECONDS = 1

SETTINGS = {
    "AFL_NO_UI": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_TRY_AFFINITY": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
}


@dataclass(frozen=True)
class Setup:
    """A target in one configuration."""

    target: Target
    config: Config
    timeout_ms: int


@contextmanager
def scratch() -> Iterator[Path]:
    tmpfs = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="afl-rewind-", dir=tmpfs) as name:
        yield Path(name)


@contextmanager
def on_core(core: int) -> Iterator[None]:
    """Binds this thread, and so the processes that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@dataclass
class Fuzzer:
    process: subprocess.Popen[bytes]
    program: Path
    instance: Instance
    log: Path
    rewinds: bool

    def is_past_profiling(self) -> bool:
        mode = self.instance.profile_stats().get("mode", "profiling")
        return not self.rewinds or mode != "profiling"

    def failure(self, what: str) -> CommandError:
        plain = re.sub(r"\x1b[\[()][\d;?]*\w|\x0f", "", self.log.read_text(errors="replace"))
        tail = [line for line in plain.splitlines() if line.strip()]
        return CommandError("\n".join([f"afl-fuzz {what} on {self.program}:", *tail[-8:]]))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if self.process.poll() is not None:
                raise self.failure("ended early")
            if time.monotonic() > deadline:
                raise self.failure("made no progress")
            time.sleep(0.02)

    def finish(self, seconds: float) -> None:
        """Wait for a campaign that ends by itself."""
        try:
            if self.process.wait(seconds + PATIENCE_SECONDS):
                raise self.failure("failed")
        except subprocess.TimeoutExpired:
            raise self.failure("did not end") from None

    def pause(self) -> None:
        """The target finishes its run, and the engine finds the status when it goes on."""
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.resume()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextmanager
def start(
    setup: Setup,
    work: Path,
    options: Sequence[str] = (),
    settings: Mapping[str, str] | None = None,
    name: str = "default",
) -> Iterator[Fuzzer]:
    """An instance whose output folder is work/out/NAME. Its statistics are final on leaving."""
    config, target = setup.config, setup.target.command(setup.config)
    folder = BIN if config.rewinds else stock_bin()
    command = [str(folder / "afl-fuzz"), "-i", str(setup.target.seeds), "-o", str(work / "out")]
    command += ["-S", name, "-t", str(setup.timeout_ms), *options]
    # By default a new hang is retried for a whole second, which would decide a short campaign.
    chosen = SETTINGS | {"AFL_HANG_TMOUT": str(setup.timeout_ms), **config.settings}
    if config.rewinds:
        command += ["-P", "profile"]
        chosen["AFL_PROFILE_TIME"] = str(PROFILING_SECONDS)
        if setup.target.socket:
            chosen["AFL_PROFILE_SOCKET"] = setup.target.socket
    if len(cores := os.sched_getaffinity(0)) == 1:
        # Left to itself, the engine would move to any core that it finds free.
        command += ["-b", str(*cores)]
    cwd, log = setup.target.directory or work / name, work / f"{name}.log"
    cwd.mkdir(exist_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*command, "--", *target],
            cwd=cwd,
            env=environment(folder, {**chosen, **(settings or {})}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    fuzzer = Fuzzer(process, Path(target[0]), Instance(work / "out" / name), log, config.rewinds)
    try:
        yield fuzzer
    finally:
        fuzzer.stop()
