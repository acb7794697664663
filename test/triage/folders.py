"""Campaign folders that the real engine made, with known inputs put into them."""

import time
from pathlib import Path

from support import BIN, run, write_seeds

FAULTY = Path(__file__).parent / "faulty"


def fill(folder, inputs):
    folder.mkdir(exist_ok=True)
    for found in folder.glob("id:*"):
        found.unlink()
    for number, content in enumerate(inputs):
        (folder / f"id:{number:06},sig:06").write_bytes(content)


def campaign(work, command, crashes, *options, name="default", env=None, timeout=5000, fuzz=None):
    """Start and at once end a campaign in work/out, then give it these crashes."""
    write_seeds(work / "in", [b"x"])
    limits = ["-E", "1", "-t", timeout, "-S", name, "-i", "in", "-o", "out"]
    run([*(fuzz or [BIN / "afl-fuzz"]), *limits, *options, "--", *command], cwd=work, env=env)
    folder = work / "out" / name / "crashes"
    fill(folder.with_name("hangs"), [])
    fill(folder, crashes)
    (folder / "README.txt").write_text("Written by the engine, and no crash")
    return folder


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
