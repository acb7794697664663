"""Campaigns that a test watches while they run."""

import re
import signal
import subprocess
import time
from pathlib import Path

from support import BIN, Campaign, environment, write_seeds

TARGETS = Path(__file__).parent / "targets"


def wait_until(condition, explain=str, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out\n{explain()}"
        time.sleep(0.05)
    return result


def processes_in(folder):
    """The living processes that have this working directory."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").readlink() == folder:
                found.append(int(process.name))
        except OSError:
            continue
    return found


def segments_of(pid):
    """The System V segments that this process created."""
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [int(row[1]) for row in rows if int(row[4]) == pid]


class LiveCampaign(Campaign):
    """`afl-fuzz -P profile` with work/in, work/out and work as its working directory."""

    def __init__(self, work, command, *options, name="default", seeds="in", env=None, fuzzer=None):
        self.folder = work / "out" / name
        write_seeds(work / "in", [b"hello"])
        self._log = work / f"{len(list(work.glob('*.log')))}.log"
        # A generous timeout, since a busy machine would turn seeds into hangs.
        timeout = [] if "-t" in options else ["-t", 2000]
        words = ["-P", "profile", "-i", seeds, "-o", "out", *timeout, *options, "--", *command]
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in [fuzzer or BIN / "afl-fuzz", *words]],
                env=environment(**{"AFL_PROFILE_TIME": "0.3"} | (env or {})),
                cwd=work,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def output(self):
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self._log.read_text(errors="replace"))

    def wait_until(self, condition, seconds=90):
        def holds():
            assert self.process.poll() is None, self.output[-3000:]
            return condition()

        wait_until(holds, lambda: f"{self.ours}\n{self.output[-2000:]}", seconds)

    def wait_for(self, seconds=90, **expected):
        """Waits until this campaign's profile_stats holds these texts, or at least these counts."""

        def matches():
            stats = self.ours
            return stats.get("fuzzer_pid") == str(self.process.pid) and all(
                int(stats[key]) >= value if isinstance(value, int) else stats[key] == value
                for key, value in expected.items()
            )

        self.wait_until(matches, seconds)
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(60) == 0, self.output[-3000:]
        return self

    def rewind_and_stop(self):
        """Ends the campaign once it is rewinding, and checks that nothing went wrong."""
        self.wait_for(runs_rewound=100).stop()
        assert self.engine["stability"] == "100.00%"
        assert self.ours["mode"] == "rewind"
        assert (self.ours["audit_mismatches"], self.ours["crashes_unconfirmed"]) == ("0", "0")
        return self
