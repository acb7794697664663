"""Building programs with the product and running campaigns on them."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = (ROOT / os.environ.get("BUILD", "build")).resolve()
BIN = BUILD / "bin"
LIB = BUILD / "lib/afl-rewind"
LLVM_VERSION = int((BUILD / "obj/llvm-version").read_text())
CLANG = f"clang-{LLVM_VERSION}"
CLANGXX = f"clang++-{LLVM_VERSION}"

ENGINE_SETTINGS = {
    "AFL_QUIET": "1",
    "AFL_NO_UI": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
}


def environment(**settings):
    """The caller's environment without its fuzzing settings, with our commands first on PATH."""
    ours = ("AFL_", "REZZAN_", "ASAN_", "LSAN_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return clean | ENGINE_SETTINGS | {"PATH": f"{BIN}:{os.environ['PATH']}"} | settings


def run(command, *, env=None, check=True, timeout=120, **options):
    """Run a command with `env` added to the test environment, and capture its output as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [str(word) for word in command],
        env=environment(**(env or {})),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )
    if check:
        assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done


def engine_release():
    banner = run([BIN / "afl-fuzz", "-h"], check=False).stdout
    return tuple(map(int, re.search(r"\+\+(\d+)\.(\d+)", banner).groups()))


def _can_unshare(*options):
    return run(["unshare", *options, "true"], check=False).returncode == 0


# A chroot allows neither.
needs_user_namespace = pytest.mark.skipif(not _can_unshare("-Ur"), reason="needs a user namespace")
needs_own_mounts = pytest.mark.skipif(
    not _can_unshare("-m") and not _can_unshare("-Urm"), reason="needs a mount namespace"
)


def build(source, output, *flags, env=None, compiler=None):
    """Compile one C or C++ file with our afl-cc."""
    compiler = compiler or ("afl-clang-fast" if Path(source).suffix == ".c" else "afl-clang-fast++")
    # Some flags leave files in the working directory.
    run([BIN / compiler, "-w", source, *flags, "-o", output], env=env, cwd=Path(output).parent)
    return Path(output)


def write_seeds(folder, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_bytes(seed)
    return folder


def read_stats(path):
    """The `key : value` lines of a statistics file; empty if it does not exist yet."""
    text = path.read_text(errors="replace") if path.exists() else ""
    return dict(re.findall(r"^(\w+) *: (.*)", text, re.MULTILINE))


@dataclass
class Campaign:
    folder: Path
    output: str = ""

    @property
    def engine(self):
        return read_stats(self.folder / "fuzzer_stats")

    @property
    def ours(self):
        return read_stats(self.folder / "profile_stats")

    def inputs(self, subfolder):
        return sorted((self.folder / subfolder).glob("id:*"))


def fuzz(work, target, *, seeds=(b"hello",), options=(), seconds=3, env=None):
    """Fuzz the command `target` under -P profile, with work/cwd as its working directory."""
    write_seeds(work / "in", seeds)
    (work / "cwd").mkdir(exist_ok=True)
    folders = ["-i", work / "in", "-o", work / "out"]
    done = run(
        [BIN / "afl-fuzz", "-P", "profile", "-V", seconds, *options, *folders, "--", *target],
        env={"AFL_PROFILE_TIME": "1"} | (env or {}),
        cwd=work / "cwd",
        timeout=seconds + 60,
    )
    return Campaign(work / "out/default", done.stdout + done.stderr)
