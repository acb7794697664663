"""afl-showmap, afl-cmin and afl-tmin on a large corpus, with and without -P profile."""

import shutil
import subprocess
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from afl_rewind.command import CommandError

from . import fuzzer
from .catalog import CONFIGS
from .fuzzer import Setup
from .results import Values
from .toolchain import BIN, digest, environment, stock_bin

TOOLS = ("afl-showmap", "afl-cmin", "afl-tmin")
CORPUS_INPUTS = 3000
_FUZZING_EXECS = 50_000


def _make_corpus(setup: Setup, work: Path, seed: int) -> Path:
    """The queue of a short campaign, repeated until it is large enough."""
    rewinding = Setup(setup.target, CONFIGS["profile-rezzan"], setup.timeout_ms)
    with fuzzer.start(rewinding, work, ["-s", str(seed), "-E", str(_FUZZING_EXECS)]) as running:
        running.finish(fuzzer.PATIENCE_SECONDS)
    corpus = work / "corpus"
    corpus.mkdir()
    for number, path in enumerate(islice(cycle(running.instance.inputs("queue")), CORPUS_INPUTS)):
        shutil.copyfile(path, corpus / f"{number:05}")
    return corpus


def _time(setup: Setup, tool: str, source: Path, output: Path) -> float:
    folder, profile = (BIN, ["-P", "profile"]) if setup.config.rewinds else (stock_bin(), [])
    options = [*profile, *["-q"] * (tool == "afl-showmap"), "-t", "5000"]
    # A relative name, because afl-showmap takes any path in /dev for a device.
    command = [str(folder / tool), *options, "-i", str(source), "-o", output.name]
    start = time.monotonic()
    done = subprocess.run(
        [*command, "--", *setup.target.command(setup.config)],
        cwd=output.parent,
        env=environment(folder, {"AFL_ALLOW_TMP": "1"}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode:
        raise CommandError(f"{tool} failed: {done.stdout.decode(errors='replace')[-500:]}")
    return time.monotonic() - start


def _fingerprint(output: Path) -> str:
    files = sorted(output.iterdir()) if output.is_dir() else [output]
    return digest(*(part for path in files for part in (path.name, path)))


def measure(setups: Sequence[Setup], trial: int) -> list[Values]:
    """The seconds that each tool takes. Results that differ are an error."""
    values: list[Values] = [{} for _ in setups]
    with fuzzer.scratch() as work:
        corpus = _make_corpus(setups[0], work, trial)
        largest = max(sorted(corpus.iterdir()), key=lambda path: path.stat().st_size)
        for tool in TOOLS:
            results, output = set(), work / "result" / "output"
            for setup, measured in zip(setups, values, strict=True):
                output.parent.mkdir()
                measured[tool] = _time(
                    setup, tool, largest if tool == "afl-tmin" else corpus, output
                )
                results.add(_fingerprint(output))
                shutil.rmtree(output.parent)
            if len(results) > 1:
                raise CommandError(f"{tool} gives another result with -P profile")
    return values
