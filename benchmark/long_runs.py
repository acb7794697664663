"""CPU time and peak memory of one long run of each library program, with no fuzzer."""

import json
import subprocess

from afl_rewind.command import CommandError
from testcases.generate import png

from . import fuzzer, probes
from .catalog import Config, Target
from .programs import SOURCES
from .results import Values
from .toolchain import environment, stock_bin


def _document() -> bytes:
    records = [
        {"id": n, "name": f"item é {n:x}", "weight": n / 7, "tags": [n % 3 == 0, None, [n, -n]]}
        for n in range(5000)
    ]
    return json.dumps(records).encode()


# For each target: how to make the input, and how many times one run processes it.
WORKLOADS = {
    "duktape": ((SOURCES / "workload.js").read_bytes, 1),
    "stb_image": (lambda: png(256), 400),
    "json": (_document, 30),
}

# Both sanitizers as they run under a fuzzer: no leak check, and no stack recorded for each block.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
    "REZZAN_OPTIONS": "malloc_context_size=0",
}


def measure(target: Target, config: Config) -> Values:
    make_input, repeats = WORKLOADS[target.name]
    with fuzzer.scratch() as work:
        (work / "input").write_bytes(make_input())
        # A child of this process would start with its peak memory; one of time(1) starts small.
        timer = [probes.tool("time", "time"), "--format=%U %S %M", "--output=usage"]
        done = subprocess.run(
            [*timer, str(target.build(config.flavor)), *["input"] * repeats],
            cwd=work,
            env=environment(stock_bin(), SANITIZER_OPTIONS),
            capture_output=True,
            check=False,
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace")[:1000]
            raise CommandError(f"{target.name} ended with status {done.returncode}: {said}")
        user, system, peak = (work / "usage").read_text().split()
    return {"cpu_seconds": float(user) + float(system), "peak_kib": int(peak)}
