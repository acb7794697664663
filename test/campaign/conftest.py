"""Fixtures for afl-campaign."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import BIN, build, environment, read_stats, run, write_seeds
from triage.folders import wait_until


class Desk:
    """A folder with a target and seeds, and the campaign that runs in it."""

    def __init__(self, folder):
        self.folder, self.out, self.env, self.started = folder, folder / "out", {}, []
        write_seeds(folder / "in", [b"seed"])

    def command(self, *options, seeds="in", target=("./target", "@@")):
        folders = ["-i", seeds, "-o", self.out.name]
        return ["run", *options, "-t", "5000", *folders, "--", *target]

    def run(self, *arguments, **options):
        return run([BIN / "afl-campaign", *arguments], cwd=self.folder, env=self.env, **options)

    def start(self, *arguments):
        command = [BIN / "afl-campaign", *arguments]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=environment(**self.env)))
        return self.started[-1]

    def states(self):
        rows = json.loads(self.run("status", "--json", self.out).stdout)["instances"]
        return {row["name"]: row["state"] for row in rows}

    def engine(self, name, other_than=None):
        """The pid of an instance, once it fuzzes."""

        def pid():
            found = read_stats(self.out / name / "fuzzer_stats").get("fuzzer_pid")
            return found and int(found) != other_than and int(found)

        return wait_until(pid, 200)

    def queue(self, name):
        return {path.read_bytes() for path in (self.out / name).glob("queue/id*")}

    def processes(self):
        def is_here(process):
            try:
                return (process / "cwd").readlink() == self.folder
            except OSError:
                return False

        return [process.name for process in Path("/proc").glob("[0-9]*") if is_here(process)]


@pytest.fixture(scope="session")
def target(tmp_path_factory):
    return build(Path(__file__).parent / "target.c", tmp_path_factory.mktemp("target") / "target")


@pytest.fixture
def desk(tmp_path, target):
    result = Desk(tmp_path / "a 'b\" %j \\ $(c)")
    shutil.copy(target, result.folder)
    yield result
    for process in result.started:
        process.terminate()
        process.wait()
