"""What other processes do to the target's files between two inputs."""

import fcntl
from pathlib import Path

import pytest

from support import build

# Only its presence matters here: the test writes the files that a mutator would.
WITH_MUTATOR = {"AFL_CUSTOM_MUTATOR_LIBRARY": "mutator.so"}


@pytest.fixture(scope="module")
def neighbour(tmp_path_factory):
    source = Path(__file__).parent / "programs/neighbour.c"
    return build(source, tmp_path_factory.mktemp("neighbour") / "neighbour")


@pytest.mark.parametrize("when", [[], ["early"]], ids=["after-the-input", "before-the-input"])
def test_each_run_sees_the_companion_that_a_mutator_wrote(neighbour, replay, when):
    with replay([neighbour, "@@", *when], env=WITH_MUTATOR) as server:
        assert server.run(b"x").status == 0
        for value in range(2, 60):
            (server.cwd / "companion").write_bytes(bytes([value]))
            result = server.run(b"x")
            assert result.status >> 8 == value
    assert result.forked == 0
    assert result.workers <= 3


def test_each_run_sees_whether_another_process_holds_a_lock(neighbour, replay, tmp_path):
    companion = tmp_path / "cwd/companion"
    companion.parent.mkdir()
    companion.write_bytes(b"\7")
    with replay([neighbour, "@@"]) as server, companion.open() as holder:
        for operation, expected in [(fcntl.LOCK_UN, 7), (fcntl.LOCK_SH, 1)] * 3:
            fcntl.flock(holder, operation)
            result = server.run(b"x")
            assert result.status >> 8 == expected
    assert (result.forked, result.workers) == (0, 1)
