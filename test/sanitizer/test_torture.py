"""No false alarms: whatever in GCC's gcc.c-torture/execute passes with ASan passes with ReZZan."""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import BIN, run

pytestmark = pytest.mark.long

# Programs with a real error that ASan misses, and that error.
FAULTY = {}

FLAGS_THAT_CLANG_KNOWS = r"-fwrapv|-fno-strict-aliasing|-fgnu89-inline|-std=\w+|-fno-common"
ASAN = {"AFL_USE_ASAN": "1", "ASAN_OPTIONS": "detect_leaks=0:symbolize=0"}
REZZAN = {"AFL_USE_REZZAN": "1"}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    tarballs = sorted(Path("/usr/src/gcc-12").glob("gcc-12*.tar.xz"))
    assert tarballs, "install gcc-12-source"
    folder = tmp_path_factory.mktemp("torture")
    wanted = ["*/gcc.c-torture/execute", "*/testsuite/gcc.dg/*.h"]
    run(["tar", "-xf", tarballs[0], "-C", folder, "--wildcards", *wanted], timeout=1200)
    (execute,) = folder.glob("*/gcc/testsuite/gcc.c-torture/execute")
    return sorted([*execute.glob("*.c"), *execute.glob("ieee/*.c")])


def failure(source, level, env):
    """What went wrong with building and running the program, or None."""
    flags = re.findall(FLAGS_THAT_CLANG_KNOWS, source.read_text(errors="replace"))
    with tempfile.TemporaryDirectory() as work:
        compile_it = [BIN / "afl-clang-fast", level, "-w", *flags, source, "-lm", "-o", "program"]
        for command in (compile_it, ["./program"]):
            try:
                done = run(command, env=env, cwd=work, check=False, timeout=600)
            except subprocess.TimeoutExpired:
                return "timed out"
            if done.returncode:
                return f"status {done.returncode}: {done.stderr[:600]}"
    return None


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_passes_what_asan_passes(programs, level):
    def verdict(source):
        problem = failure(source, level, REZZAN)
        if not problem:
            return "passed"
        return "excused" if source.name in FAULTY or failure(source, level, ASAN) else problem

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = dict(zip(programs, pool.map(verdict, programs), strict=True))
    problems = [
        f"{source.name}: {verdict}"
        for source, verdict in verdicts.items()
        if verdict not in ("passed", "excused")
    ]
    passed = list(verdicts.values()).count("passed")
    print(f"{level}: {passed} of {len(programs)} passed")
    assert not problems, "\n".join(problems)
    assert passed > 1500
