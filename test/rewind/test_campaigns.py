"""Real campaigns on persistent harnesses, and what a bail does to the disk."""

from itertools import pairwise

import pytest

from rewind.replaying import HERE
from support import build, fuzz


@pytest.mark.parametrize(
    "flags", [["-DLOOP"], ["-DFUZZER", "-fsanitize=fuzzer"]], ids=["loop", "fuzzer"]
)
def test_harness_that_leaks_state_becomes_stable(flags, tmp_path):
    harness = build(HERE / "programs/parser.c", tmp_path / "harness", *flags)
    campaign = fuzz(tmp_path, [harness], options=["-t", "1000"])
    assert campaign.ours["mode"] == "rewind"
    assert campaign.engine["stability"] == "100.00%"
    assert campaign.engine["saved_crashes"] == campaign.ours["crashes_unconfirmed"] == "0"


def test_harness_with_costly_lazy_set_up_keeps_the_stock_loop(tmp_path):
    harness = build(HERE / "programs/lazy_harness.c", tmp_path / "harness")
    campaign = fuzz(tmp_path, [harness], options=["-t", "1000"], seconds=4)
    assert (campaign.ours["mode"], campaign.ours["stock_loop"]) == ("fork", "1")
    assert campaign.engine["stability"] == "100.00%"


@pytest.mark.parametrize("mode", ["rewind", "no-vfs"])
def test_a_run_that_bails_changes_the_disk_once(mode, replay, tmp_path):
    with replay([build(HERE / "programs/writer.c", tmp_path / "writer")], mode=mode) as server:
        results = server.run_all([b"F"] * 10)
    # An audit is a run of its own.
    growth = [
        (after.status >> 8) - (before.status >> 8)
        for before, after in pairwise(results)
        if before.audits == after.audits
    ]
    assert set(growth) == {1}
    assert results[-1].forked == 10
