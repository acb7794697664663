"""afl-campaign on one machine."""

import os
import signal

import pytest

from support import BIN, run
from triage.folders import wait_until


def test_restarts_stops_and_resumes(desk):
    desk.env["AFL_TMPDIR"] = str(desk.folder / "in/..")
    desk.env["AFL_DISABLE_TRIM"] = "1"  # It replaces entries of the queue while they are read.
    manager = desk.start(*desk.command("-j", "2"))
    first = {name: desk.engine(name) for name in ("main", "s1")}
    assert desk.states() == {"main": "running", "s1": "running"}
    assert "a campaign is running" in desk.run(*desk.command(), check=False).stderr
    assert (desk.out / "main/is_main_node").exists()
    assert "-S s1 -p explore" in (desk.out / "s1/campaign_setup").read_text()

    wait_until(lambda: len(desk.queue("s1")) > 1)
    found = len(desk.queue("s1"))
    os.kill(first["s1"], signal.SIGKILL)
    os.kill(first["main"], signal.SIGTERM)
    for name, pid in first.items():
        desk.engine(name, other_than=pid)
    assert desk.run("stop", "out").stdout == "Stopped 2 instances.\n"
    assert manager.wait(10) == 0
    assert desk.processes() == [] and not list(desk.folder.glob("afl-*"))
    assert len(desk.queue("s1")) >= found
    assert " -i - " in (desk.out / "s1/campaign_setup").read_text()

    (desk.out / "main/queue/id:000099,planted").write_bytes(b"planted")
    # Later engines would resume from their own record of the queue, which lacks that entry.
    (desk.out / "main/fastresume.bin").unlink(missing_ok=True)
    (desk.out / "main/fuzzer_stats").write_text("")
    shown = desk.run(*desk.command("-j3", "-V", "1", seeds="-")).stdout
    assert b"planted" in desk.queue("main") and b"planted" in desk.queue("s2")
    assert "0 of 3 running" in shown


def test_killed_manager_takes_its_instances_along(desk):
    manager = desk.start(*desk.command("--jobs=1"))
    desk.engine("main")
    manager.kill()
    wait_until(lambda: not desk.processes())


def test_adopts_the_instance_of_a_plain_campaign(desk):
    run([BIN / "afl-fuzz", "-E", "1", *desk.command()[1:]], cwd=desk.folder)
    desk.run(*desk.command("-j", "1", "-E", "1"))
    assert desk.states() == {"default": "stopped"}
    assert " -i - -M default " in (desk.out / "default/campaign_setup").read_text()


def test_instance_that_cannot_start_ends_the_campaign_with_the_reason(desk):
    done = desk.run(*desk.command("-j", "2", target=["./absent"]), check=False)
    assert done.returncode == 1 and "Program './absent' not found" in done.stderr
    assert desk.processes() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run -j 0 -i in -o out -- t", "'0' is not a whole number above 0"),
        ("run -j 2 -i in -- t", "name the output folder with -o"),
        ("run -j 2 -i in -o out", "give the target's command"),
        ("run -j 2 -i in -o out -M x t -j", "leave out -M"),
        ("run -j 2 -i in -o out -f x -- t", "cannot share -f"),
        ("run -j 2 -i - -o out -- t", "no campaign to resume"),
        ("run --slurm -i in -o out -- t", "add -j N"),
        ("status in", "holds no campaign"),
        ("stop absent", "holds no campaign"),
    ],
)
def test_bad_arguments_are_named(desk, arguments, message):
    done = desk.run(*arguments.split(), check=False)
    assert done.returncode != 0 and message in done.stderr
    assert not desk.out.exists()
