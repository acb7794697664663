"""The command line."""

import argparse
import json
import os
import shlex
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from afl_rewind.campaign import CampaignError
from afl_rewind.command import CommandError, note, positive, run
from afl_rewind.engine import parse_engine_command
from afl_rewind.terminal import counted, printable

from . import slurm, status
from .local import Manager
from .plan import Plan, gather_seeds, make_plan, state_folder
from .processes import lock_holder, terminate_and_wait, try_lock

_SLURM_POLL_SECONDS = 10
_USAGE = """%(prog)s run [-j N] [--slurm[=OPTIONS]] ARGUMENTS...
       %(prog)s status [--json] OUT
       %(prog)s stop OUT"""
_HELP = """Run N instances of `afl-fuzz -P profile ARGUMENTS...` as one campaign.

  run     start or resume the campaign, and restart any instance that dies
            -j N, --jobs N     the number of instances (one for each core)
            --slurm[=OPTIONS]  run them as a Slurm job array; OPTIONS go to sbatch
  status  print a summary of the campaign in the folder OUT
  stop    stop it, and wait until it has stopped"""


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="afl-campaign",
        usage=_USAGE,
        description=_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    hidden = argparse.SUPPRESS
    result.add_argument(
        "action", choices=["run", "status", "stop", "task"], metavar="ACTION", help=hidden
    )
    result.add_argument("out", type=Path, metavar="OUT", help=hidden)
    result.add_argument("--json", action="store_true", help=hidden)
    return result


def _parse_run(words: list[str]) -> tuple[int | None, list[str] | None, list[str]]:
    """Take our options from among the engine's, which has no -j and no long options."""
    jobs, slurm_options, others = None, None, []
    try:
        while words and words[0] != "--":
            word = words.pop(0)
            name, _, value = word.partition("=")
            if word in ("-h", "--help"):
                parser().parse_args([word])
            elif name == "--slurm":
                slurm_options = shlex.split(value)
            elif name == "--jobs" or word.startswith("-j"):
                jobs = positive((value if name == "--jobs" else word[2:]) or "".join(words[:1]))
                del words[: word in ("-j", "--jobs")]
            elif word.startswith("--"):
                parser().error(f"unknown option '{word}'")
            else:
                others.append(word)
                if parse_engine_command(others).target:
                    break
    except (argparse.ArgumentTypeError, ValueError) as error:
        parser().error(f"bad value for {name}: {error}")
    return jobs, slurm_options, [*others, *words]


def _run_here(plan: Plan) -> None:
    cores = len(os.sched_getaffinity(0))
    if len(plan.names) > cores:
        note(f"{len(plan.names)} instances share {counted(cores, 'core')}; fewer would be faster")
    summary = status.LiveSummary(plan.out)

    def announce(message: str) -> None:
        summary.keep_above()
        note(message)

    Manager(plan, range(len(plan.names)), announce).run(summary.update)
    summary.finish()


def _run_on_slurm(plan: Plan, options: list[str]) -> None:
    job, out = slurm.submit(plan, options), shlex.quote(plan.engine.value("o") or "")
    print(printable(f"Submitted job {job}. `afl-campaign stop {out}` ends it."), flush=True)
    summary = status.LiveSummary(plan.out)
    if summary.is_on_terminal:
        print("Ctrl-C leaves it running.\n")
        with suppress(KeyboardInterrupt):
            while slurm.task_states(plan.out):
                summary.update()
                time.sleep(_SLURM_POLL_SECONDS)
            summary.finish()


def start(words: list[str]) -> None:
    jobs, slurm_options, arguments = _parse_run(words)
    if slurm_options is not None and not jobs:
        raise CommandError("--slurm needs the number of instances: add -j N")
    plan = make_plan(arguments, jobs or len(os.sched_getaffinity(0)))
    state = state_folder(plan.out)
    plan.out.mkdir(mode=0o700, parents=True, exist_ok=True)
    state.mkdir(exist_ok=True)
    lock = try_lock(state / "lock")
    is_in_use = any(plan.instance(i).is_running() for i in range(len(plan.names)))
    if not lock or is_in_use or slurm.task_states(plan.out):
        raise CampaignError(
            f"a campaign is running in '{plan.out}'\nhint: end it with `afl-campaign stop OUT`"
        )
    with lock:
        slurm.forget(plan.out)
        gather_seeds(plan)
        plan.save()
        if slurm_options is None:
            _run_here(plan)
        else:
            _run_on_slurm(plan, slurm_options)


def run_task(out: Path) -> None:
    index = os.environ.get("SLURM_ARRAY_TASK_ID", "")
    if not index.isdecimal():
        raise CommandError("only Slurm starts a task; use `afl-campaign run --slurm`")
    os.environ["AFL_NO_AFFINITY"] = "1"  # Slurm has chosen the core.
    Manager(Plan.load(out), [int(index)], note).run()


def stop(out: Path) -> None:
    instances = status.known_instances(out)
    running = sum(instance.is_running() for instance in instances)
    if tasks := slurm.cancel(out):
        running = tasks
    elif (manager := lock_holder(state_folder(out) / "lock")) is not None:
        if manager <= 0:
            raise CommandError(f"'{out}' is in use on another machine or in another container")
        terminate_and_wait([manager])
    # Instances that were started by hand.
    terminate_and_wait([pid for instance in instances if (pid := instance.engine_pid())])
    print(f"Stopped {counted(running, 'instance')}." if running else "No instance was running.")


def show(out: Path, as_json: bool) -> None:
    rows = status.read_rows(out)
    document = {**status.totals(rows), "instances": [asdict(row) for row in rows]}
    print(json.dumps(document, indent=2) if as_json else "\n".join(status.as_lines(rows)))


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        return start(sys.argv[2:])
    options = parser().parse_args()
    if options.action == "status":
        return show(options.out, options.json)
    return (run_task if options.action == "task" else stop)(options.out)


run(main)
