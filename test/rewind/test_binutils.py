"""Real campaigns on unmodified binutils, whose whole queue is then compared with stock forks."""

import os
import time

import pytest

from benchmark import binutils, toolchain
from support import ROOT, fuzz

pytestmark = pytest.mark.long

SECONDS = int(os.environ.get("CAMPAIGN_SECONDS", "300"))
TOOLS = {
    "readelf": ("elf", "-a", "@@"),
    "objdump": ("elf", "-d", "@@"),
    "nm": ("elf", "-C", "@@"),
    "size": ("elf", "@@"),
    "cxxfilt": ("symbols",),
    "objcopy": ("elf", "@@", "copy.o"),
    "as": ("asm", "@@", "-o", "made.o"),
}
# Longer than the server goes without comparing its file cache with the disk.
SETTLE_SECONDS = 0.06


def read_seeds(kind):
    return [path.read_bytes() for path in sorted((ROOT / "testcases" / kind).iterdir())]


def empty(folder):
    files = list(folder.iterdir())
    for path in files:
        path.unlink()
    return bool(files)


def run_on_clean_disk(server, data, last):
    """Plain runs write the real disk, audits included, so repeat a run that came after one."""
    while True:
        if empty(server.cwd):
            time.sleep(SETTLE_SECONDS)
            last = server.run_all([b"", b""])[-1]
            continue
        result = server.run(data)
        if last and result.audits == last.audits:
            return result
        last = result


@pytest.mark.parametrize("name", TOOLS)
def test_queue_behaves_as_in_stock_forks(name, replay, tmp_path):
    seeds, *arguments = TOOLS[name]
    target = [binutils.build(toolchain.STOCK)[name], *arguments]
    campaign = fuzz(tmp_path, target, seeds=read_seeds(seeds), seconds=SECONDS)
    rewound, forked = int(campaign.ours["runs_rewound"]), int(campaign.ours["runs_forked"])
    queue = [path.read_bytes() for path in campaign.inputs("queue")]
    print(f"{name}: {len(queue)} entries, {rewound} runs rewound, {forked} forked")

    expected, result, different = [], None, []
    with replay(target, mode="stock") as stock:
        for data in queue:
            empty(stock.cwd)
            expected.append(stock.run(data).behaviour)
    with replay(target) as server:
        for number, data in enumerate(queue):
            result = run_on_clean_disk(server, data, result)
            if result.behaviour != expected[number]:
                different.append(number)
    assert not different
    assert result.forked <= len(queue) // 100
    assert campaign.ours["mode"] == "rewind"
    assert rewound >= 99 * forked


def test_sanitized_readelf_is_stable_for_ten_minutes(tmp_path):
    target = [binutils.build(toolchain.REZZAN)["readelf"], "-a", "@@"]
    campaign = fuzz(tmp_path, target, seeds=read_seeds("elf"), seconds=2 * SECONDS)
    assert campaign.ours["mode"] == "rewind"
    assert campaign.engine["stability"] == "100.00%"
    assert campaign.ours["audit_mismatches"] == campaign.ours["crashes_unconfirmed"] == "0"
