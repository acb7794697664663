"""The restore set follows what runs touch, and a leaking target does not grow."""

import re
from pathlib import Path

import pytest

from rewind.replaying import HERE, children
from support import build


@pytest.fixture(scope="module")
def hungry(tmp_path_factory):
    return [build(HERE / "programs/hungry.c", tmp_path_factory.mktemp("hungry") / "hungry"), "@@"]


def resident_kib(server):
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in [server, *children(server)]]
    return sum(int(re.search(r"RssAnon:\s+(\d+)", status)[1]) for status in statuses)


@pytest.mark.parametrize("runs", [20_000, pytest.param(1_000_000, marks=pytest.mark.long)])
def test_resident_memory_stays_flat(hungry, replay, runs):
    with replay(hungry) as server:
        # The second run that makes a mapping leaves its pages to later ones.
        result = server.run_all([b"m", b"m", *[b"a"] * 998])[-1]
        before = resident_kib(result.origin)
        for number in range(runs):
            result = server.run(b"a" if number % 100 else b"m")
        assert resident_kib(result.origin) < before + 1024
    assert (result.status, result.forked, result.workers) == (0, 0, 1)


@pytest.mark.parametrize("greedy", [b"B", b"b", b"f"], ids=["100MB", "20MB", "copied"])
def test_pages_of_one_greedy_input_are_shed(hungry, replay, greedy):
    with replay(hungry) as server:
        usual = server.run_all([b"a"] * 10)[-1].restored_pages
        results = server.run_all([greedy, greedy, *[b"a"] * 400, greedy])
    assert {result.status for result in results} == {0}
    assert results[-2].restored_pages <= usual + 8
    assert results[-1].forked == 0


@pytest.mark.parametrize("sanitizer", ["0", "1"], ids=["plain", "rezzan"])
def test_threads_and_large_blocks_of_each_run_need_no_faults_or_traps(replay, tmp_path, sanitizer):
    source, env = HERE / "programs/late_buffers.c", {"AFL_USE_REZZAN": sanitizer}
    with replay([build(source, tmp_path / "late", "-pthread", env=env), "@@"]) as server:
        warm = server.run_all([b"a"] * 10)[-1]
        last = server.run_all([b"a", b"b"] * 50)[-1]
    assert (last.status, last.forked, last.workers) == (0, 0, 1)
    assert last.page_faults - warm.page_faults < 100
    assert last.traps == warm.traps
