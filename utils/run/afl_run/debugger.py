"""The same run, under gdb."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from afl_rewind.command import CommandError
from afl_rewind.launch import prepare, scratch_folder
from afl_rewind.target import Target

# The target is one of several processes. Its system calls arrive as signals, and its own signals
# never reach the kernel, so abort needs a breakpoint.
_FOR_A_FRESH_RUN = [
    "set detach-on-fork off",
    "set schedule-multiple on",
    "set print inferior-events off",
    "set print thread-events off",
    "set print symbol-loading off",
    "set breakpoint pending on",
    "python gdb.execute('handle all nostop noprint pass', to_string=True)",
    "handle SIGSEGV SIGBUS SIGFPE SIGILL stop print",
    "break -qualified abort",
]


def debug(target: Target, data: bytes) -> int:
    """Run up to the crash and leave the user at gdb's prompt. Returns gdb's status."""
    gdb = shutil.which("gdb")
    if not gdb:
        raise CommandError("cannot find gdb on PATH\nhint: sudo apt-get install gdb")
    with scratch_folder() as scratch:
        # A fresh run cannot start a symbolizer.
        reporting = f"symbolize={int(not target.needs_fresh_run)}:log_path=stderr:handle_abort=0"
        launch = prepare(target, data, scratch, reporting, None)
        # gdb starts a target through $SHELL, and our quoting is that of sh.
        environment = launch.environment | {"SHELL": "/bin/sh"}
        commands = [
            f"set environment SHELL={os.environ.get('SHELL', '/bin/sh')}",
            "unset environment LINES",
            "unset environment COLUMNS",
            "set sysroot /",  # Also if the target has a mount namespace of its own.
            f"set exec-wrapper {shlex.join(launch.helper)} --",
            f"set args {shlex.join(launch.arguments)}",
            f"python import sys; sys.path.append({str(Path(__file__).parents[1])!a})",
            "python sys.dont_write_bytecode = True",
            *(_FOR_A_FRESH_RUN if target.needs_fresh_run else []),
            "run",
        ]
        options = [word for command in commands for word in ("-ex", command)]
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb.
        script = str(Path(__file__).with_name("in_gdb.py"))
        command = [gdb, "-quiet", *options, "-x", script, str(launch.program)]
        return subprocess.run(command, env=environment, check=False).returncode
