"""afl-campaign on Slurm."""

import os

import pytest

from campaign.cluster import cluster
from support import BIN, run
from triage.folders import wait_until

ODD = "two\nlines 'quoted' \"$HOME\" `id` %j \\n #SBATCH"


def test_failure_of_sbatch_is_reported(desk):
    (desk.folder / "sbatch").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >&2\nexit 1\n')
    (desk.folder / "sbatch").chmod(0o755)
    desk.env["PATH"] = f"{desk.folder}:{os.environ['PATH']}"
    done = desk.run(*desk.command("-j", "40", "--slurm=-p big --comment='a b'"), check=False)
    given = done.stderr.splitlines()
    assert done.returncode == 1 and given[-1] == "afl-campaign: error: sbatch failed"
    assert {"-p", "big", "--comment=a b", "--array=0-39"} <= set(given)


@pytest.mark.long
@pytest.mark.skipif(os.geteuid() != 0, reason="Slurm's daemons need root")
def test_two_nodes_share_finds_and_a_killed_task_resumes(desk, tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("slurm")) as inside:

        def command(*words, **options):
            return run([*inside, *words], cwd=desk.folder, env={"AFL_SYNC_TIME": "1"}, **options)

        def campaign(*arguments, **options):
            return command(BIN / "afl-campaign", *arguments, **options)

        def parent(pid):
            return int(command("grep", "PPid", f"/proc/{pid}/status").stdout.split()[1])

        start = desk.command("-j", "2", "--slurm=-p fuzz", target=["./target", ODD, "@@"])
        campaign(*start)
        first = {name: desk.engine(name) for name in ("main", "s1")}
        assert sorted(command("squeue", "-h", "-o", "%N").stdout.split()) == ["one", "two"]
        assert "2 of 2 running" in campaign("status", "out").stdout
        assert "a campaign is running" in campaign(*start, check=False).stderr
        assert ODD in (desk.out / "s1/cmdline").read_text()

        wait_until((desk.out / "main/.synced/s1").exists, 300)
        # No mutation finds this input. Only a task that resumes its own queue will have it.
        (desk.out / "s1/queue/id:000900,planted").write_bytes(b"planted")
        command("sh", "-c", f"kill -KILL {parent(first['s1'])}")
        desk.engine("s1", other_than=first["s1"])
        assert command("scontrol", "show", "job").stdout.count("Restarts=1") == 1
        assert desk.engine("main") == first["main"]
        assert b"planted" in desk.queue("s1")
        wait_until(lambda: b"planted" in desk.queue("main"), 300)

        assert campaign("stop", "out").stdout == "Stopped 2 instances.\n"
        assert command("squeue", "-h").stdout == ""
        assert desk.processes() == []
        assert not list(desk.out.glob("*/crashes*/id*"))
