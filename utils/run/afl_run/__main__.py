"""The command line."""

import argparse
import os
import resource
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from afl_rewind.campaign import CampaignError, Instance, find_instances, instance_holding
from afl_rewind.command import note, parse_with_command, positive, run
from afl_rewind.dialogue import Remark, messages
from afl_rewind.hang import understand_hang
from afl_rewind.record import read_record
from afl_rewind.replay import Outcome, Replayer
from afl_rewind.report import signal_name
from afl_rewind.symbolizer import Symbolizer
from afl_rewind.target import Target, note_missing_variables, recover
from afl_rewind.terminal import printable_lines

from . import real_peer
from .debugger import debug

_PATIENCE_SECONDS = 30
_TIMED_OUT = 124  # As timeout(1) exits.


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog="afl-run",
        usage="%(prog)s [OPTION...] INPUT [-- COMMAND...]",
        description="Run one input as its campaign did, and end with the target's status.",
        epilog="COMMAND, with @@ for the input file, replaces the command that the campaign ran.",
    )
    add = result.add_argument
    add("input", type=Path, metavar="INPUT", help="a file, usually one that a campaign has saved")
    add("--gdb", action="store_true", help="run under gdb, and stop at the crash")
    about = "send its messages to a real server at tcp:HOST:PORT, udp:HOST:PORT or unix:PATH"
    add("--send", type=real_peer.address, metavar="ADDRESS", help=about)
    add("-o", "--out", type=Path, help="the campaign, for an input that lies outside it")
    about = f"seconds that the run may take ({_PATIENCE_SECONDS}; for a hang, the campaign's limit)"
    add("-t", "--timeout", type=positive, metavar="N", help=about)
    return result


def _find_instance(options: argparse.Namespace) -> Instance | None:
    return find_instances(options.out)[0] if options.out else instance_holding(options.input)


def _show_remark(remark: Remark) -> None:
    print("\n".join(remark.lines()), flush=True)


def _send(options: argparse.Namespace, data: bytes) -> int:
    instance = _find_instance(options)
    variables = read_record(instance).variables if instance else os.environ
    real_peer.send(options.send, messages(data, variables), _show_remark)
    return 0


def _find_target(options: argparse.Namespace, command: list[str]) -> Target:
    instance = _find_instance(options)
    if not instance and not command:
        raise CampaignError(
            f"'{options.input}' lies in no campaign's folder\n"
            "hint: name the campaign with -o OUT, or give a command after --"
        )
    target = recover(instance, command)
    note_missing_variables([target])
    return target.for_saved(options.input)


def _explain(target: Target, outcome: Outcome, seconds: float) -> None:
    with Symbolizer() as symbolizer:
        symbolize = partial(symbolizer.symbolize, cwd=target.cwd)
        for log in outcome.logs:
            print(printable_lines(symbolize(log)), end="", file=sys.stderr)
        if outcome.status is None:
            hang = understand_hang(outcome.stacks, symbolize, target.needs_fresh_run)
            doing = hang.kind if outcome.stacks else "run"
            note(f"the target still {doing}s after {seconds:g} s")
            for number, frame in enumerate(hang.stack):
                line = f"    #{number} {frame.function} {frame.place}"
                print(printable_lines(line), file=sys.stderr)
        elif outcome.status < 0:
            note(f"the target died of signal {-outcome.status} ({signal_name(-outcome.status)})")


def _end_like(status: int) -> int:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no action to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status


def main() -> int:
    options, command = parse_with_command(parser())
    data = options.input.read_bytes()
    if options.send and (command or options.gdb):
        raise CampaignError("--send talks to a server that is running: leave out --gdb and COMMAND")
    if options.send:
        return _send(options, data)
    target = _find_target(options, command)
    if options.gdb:
        return _end_like(debug(target, data))
    is_hang = options.input.absolute().parent.name.partition(".")[0] == "hangs"
    seconds = options.timeout or max(target.hang_seconds, 0 if is_hang else _PATIENCE_SECONDS)
    outcome = Replayer().run(target, data, seconds, shows_output=True, show_remark=_show_remark)
    _explain(target, outcome, seconds)
    if target.draws:
        note(f"this run was emulated, with the draws in {target.draws}")
    return _TIMED_OUT if outcome.status is None else _end_like(outcome.status)


run(main)
