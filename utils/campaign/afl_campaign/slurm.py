"""A campaign as a Slurm job array, with one task for each instance.

Tasks read their command from the plan in the output folder. So the user's arguments pass through no
shell, and through none of Slurm's patterns for file names.
"""

import hashlib
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from afl_rewind.command import CommandError

from .member import COMMANDS
from .plan import Plan, state_folder

# The shell stays, to pass a stop on to the task alone, and to have Slurm requeue a task that was
# killed by itself, as by the kernel when memory runs out. SLURM_JOB_ID would not do for that:
# in one task it is the id of the whole array.
_SCRIPT = """\
#!/bin/sh
"$@" >>"task-$SLURM_ARRAY_TASK_ID.log" 2>&1 &
task=$!
trap 'trap "" TERM; kill $task; wait $task; exit' TERM
wait $task
status=$?
[ $status -le 128 ] || scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
exit $status
"""
_STOP_SECONDS = 90


def _job_name(out: Path) -> str:
    return f"afl-{hashlib.sha256(os.fsencode(out.resolve())).hexdigest()[:12]}"


def _job_file(out: Path) -> Path:
    return state_folder(out) / "slurm-job"


def _slurm(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise CommandError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def submit(plan: Plan, options: Sequence[str]) -> str:
    """Returns the job's id."""
    state = state_folder(plan.out)
    (state / "task.sh").write_text(_SCRIPT)
    command: list[str | Path] = [
        *("sbatch", "--requeue", "--output=/dev/null", *options),
        *("--parsable", f"--array=0-{len(plan.names) - 1}", f"--job-name={_job_name(plan.out)}"),
        *(f"--chdir={state}", state / "task.sh", COMMANDS / "afl-campaign", "task", plan.out),
    ]
    try:
        sbatch = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace")
    except FileNotFoundError:
        raise CommandError("cannot find sbatch on PATH; --slurm needs Slurm's commands") from None
    with sbatch:
        assert sbatch.stdout
        # With --wait, sbatch goes on until the job has ended.
        job = re.search(r"\d+", sbatch.stdout.readline())
        if job:
            _job_file(plan.out).write_text(f"{job[0]}\n")
    if sbatch.returncode or not job:
        raise CommandError("sbatch failed" if sbatch.returncode else "sbatch named no job")
    return job[0]


def _list_tasks(out: Path) -> list[list[str]]:
    """The job, index and state of each. Slurm uses ids again, so the name finds them."""
    if not _job_file(out).exists():
        return []
    listing = _slurm(
        "squeue", "--noheader", "--array", f"--name={_job_name(out)}", "-o", "%F %K %T"
    )
    return [row for line in listing.splitlines() if len(row := line.split()) == 3]


def task_states(out: Path) -> dict[int, str]:
    """The state of each task that has not ended, such as `pending` or `running`."""
    return {int(index): state.lower() for _, index, state in _list_tasks(out) if index.isdecimal()}


def forget(out: Path) -> None:
    """From now on, commands on this folder do not ask Slurm."""
    _job_file(out).unlink(missing_ok=True)


def cancel(out: Path) -> int:
    """Stop all tasks and wait for them. Returns how many there were."""
    deadline, first = time.monotonic() + _STOP_SECONDS, _list_tasks(out)
    tasks = first
    while tasks:
        # A plain scancel signals the targets too, and the engine might take that for a crash.
        for signal, is_running in ((["--batch", "--signal=TERM"], True), ([], False)):
            chosen = [f"{job}_{i}" for job, i, state in tasks if (state == "RUNNING") == is_running]
            if chosen:
                gentle = signal if time.monotonic() < deadline else []
                subprocess.run(["scancel", "--quiet", *gentle, *chosen], check=False)
        time.sleep(1)
        tasks = _list_tasks(out)
        if time.monotonic() > deadline + _STOP_SECONDS:
            raise CommandError(f"Slurm still lists {len(tasks)} tasks of job {tasks[0][0]}")
    return len(first)
