"""What the tests of the compiler commands share."""

import os
import shutil
import signal
from pathlib import Path

from support import BIN, run

SOURCES = Path(__file__).parent / "faulty"
MAIN, PEEK = SOURCES / "main.c", SOURCES / "peek.c"
REZZAN = {"AFL_USE_REZZAN": "1"}
FAULTS = {
    "heap": "heap-buffer-overflow",
    "global": "global-buffer-overflow",
    "libc": "heap-use-after-free",
}

STOCK_PATH = os.pathsep.join(
    folder
    for folder in os.environ["PATH"].split(os.pathsep)
    if not (Path(folder) / "rezzan-cc").exists()
)
ENGINE = Path(shutil.which("afl-cc", path=STOCK_PATH) or "afl-cc").parent


def compile_with(compiler, *arguments, env=None, **options):
    """Run one of our compiler commands with ReZZan turned on."""
    return run([BIN / compiler, *arguments], env=REZZAN | (env or {}), **options)


def assert_checked(program):
    """The program built from main.c and peek.c runs cleanly, and each of its faults is found."""
    # To the engine, opening an instrumented library late is a problem.
    env = {"REZZAN_OPTIONS": "symbolize=0", "AFL_IGNORE_PROBLEMS": "1"}
    options = {"cwd": program.parent, "env": env}
    run([program], **options)
    for fault, kind in FAULTS.items():
        done = run([program, fault], check=False, **options)
        assert f"SUMMARY: ReZZan: {kind}" in done.stderr, (fault, done)
        assert done.returncode == -signal.SIGABRT


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path
