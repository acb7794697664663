"""make demo: two short campaigns on a real parser, then the hunt for a one-byte overflow."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from afl_rewind.command import CommandError, run
from afl_rewind.terminal import printable

from . import campaigns, fuzzer
from .catalog import CONFIGS, PLANTED_BUGS, TARGETS
from .fuzzer import Setup
from .toolchain import BIN, environment

SECONDS = 10
BUG_SECONDS = 45
TIMEOUT_MS = 1000
CONTENDERS = {"asan": "stock AFL++ with ASan", "profile-rezzan": "ReZZan with -P profile"}


def say(text: str) -> None:
    print(text, flush=True)


def compare_speeds() -> None:
    say("1. Fuzzing a command-line program over nlohmann-json, with no harness\n")
    setups = {
        CONTENDERS[name]: Setup(TARGETS["json"], CONFIGS[name], TIMEOUT_MS) for name in CONTENDERS
    }
    say("   Building it twice ...")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda setup: setup.target.command(setup.config), setups.values()))
    say(f"   Timing {SECONDS} seconds of each campaign, after its warm-up ...\n")
    speeds = []
    for title, setup in setups.items():
        values = campaigns.campaign(setup, SECONDS, trial=1)
        speeds.append(float(values["execs_per_second"]))
        stability = f"stability {values['stability_percent']:g}%"
        say(f"   {title:<24}{speeds[-1]:>9,.0f} execs/s   {values['edges']} edges, {stability}")
    say(f"\n   That is {speeds[1] / speeds[0]:.1f} times the speed.\n")


def find_bug() -> None:
    say("2. Fuzzing benchmark/sources/faulty/records.c, which writes one byte past a heap block\n")
    setup = Setup(PLANTED_BUGS["heap-overflow"], CONFIGS["profile-rezzan"], TIMEOUT_MS)
    with fuzzer.scratch() as work:
        crash = campaigns.until_crash(setup, work, BUG_SECONDS, seed=int(time.time()))
        if not crash:
            raise CommandError(f"the fuzzer found no crash in {BUG_SECONDS} seconds")
        seconds, runs = (
            campaigns.crash_field(crash, "time") / 1000,
            campaigns.crash_field(crash, "execs"),
        )
        shown = printable(crash.read_bytes()[:60].decode("ascii", "surrogateescape"))
        say(f"   Found after {seconds:.1f} seconds and {runs:,} runs: {shown}\n")
        command = [
            str(crash) if word == "@@" else word for word in setup.target.command(setup.config)
        ]
        replayed = subprocess.run(
            command, env=environment(BIN, {}), capture_output=True, check=False
        )
    report = replayed.stderr.decode(errors="replace")
    if "SUMMARY: ReZZan:" not in report:
        raise CommandError(f"the crash gave no report when it was replayed:\n{report}")
    say(report)


def main() -> None:
    compare_speeds()
    find_bug()
    say("To fuzz a program of your own, see docs/quickstart.md.")


if __name__ == "__main__":
    run(main, "demo")
