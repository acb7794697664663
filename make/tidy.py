"""Usage: tidy.py LLVM_VERSION BUILD FILE...

Runs clang-tidy on each file in parallel, with the flags that the build gives it.
"""

import os
import shlex
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Programs in folders of these names hold memory errors on purpose.
FAULTY_FOLDERS = {"bad", "faulty"}

# For programs that tests and benchmarks compile: our headers, and the macros that afl-cc defines.
LOOSE_FLAGS = [
    *("-Iinclude", "-Iinstrumentation", "-Isrc", "-Iutils", "-w"),
    *("-include", "make/afl-macros.h", "-isystem", sysconfig.get_path("include")),
]


def build_flags(build: str) -> dict[str, list[str]]:
    """The compiler's flags by source file, from a dry run of the build."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    dry_run = ["make", "--dry-run", "--always-make", f"BUILD={build}", "all"]
    plan = subprocess.check_output(dry_run, env=clean, text=True)
    flags = {}
    for line in plan.splitlines():
        command, compiles, files = line.partition(" -MMD -MP -c ")
        if compiles:
            flags[files.split()[0]] = shlex.split(command)[1:]
    return flags


def loose_flags(source: str) -> list[str]:
    language = "-std=gnu17" if source.endswith(".c") else "-std=gnu++17"
    return [language, *LOOSE_FLAGS]


def main(llvm_version: str, build: str, *files: str) -> int:
    known = build_flags(build)

    def passes(source: str) -> bool:
        flags = known.get(source) or loose_flags(source)
        command = [f"clang-tidy-{llvm_version}", "--quiet", source, "--", *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    checked = [source for source in files if not FAULTY_FOLDERS.intersection(Path(source).parts)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, checked)).count(False)
    if failures:
        print(f"clang-tidy: {failures} of {len(checked)} files failed", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
