"""Fixtures for the tests of the rewind runtime."""

import functools

import pytest

from rewind.replaying import HERE, Replay
from support import BUILD, CLANG, ROOT, engine_release, run

INCLUDED = ("include", "src", "instrumentation")


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    """Laid out like one of our commands, so that it finds the libraries."""
    tree = tmp_path_factory.mktemp("replay")
    (tree / "lib").symlink_to(BUILD / "lib")
    (tree / "bin").mkdir()
    program = tree / "bin/replay"
    flags = ["-O1", "-D_GNU_SOURCE", *(f"-I{ROOT / name}" for name in INCLUDED)]
    objects = [BUILD / "obj/src/fresh/engine.c.o", *(BUILD / "obj/src/common").glob("*.o")]
    run(
        [
            CLANG,
            f"-DHAS_SHORT_HEADERS={int(engine_release() >= (4, 20))}",
            *flags,
            HERE / "replay.c",
            *objects,
            "-o",
            program,
        ]
    )
    return program


@pytest.fixture
def replay(driver, tmp_path):
    return functools.partial(Replay, driver, tmp_path)


@pytest.fixture
def compare(replay):
    """Check that each input gives the status and raw map of a stock fork. Returns our results."""

    def check(target, inputs, *, same_map=True, mode="rewind", **options):
        with replay(target, mode="stock", **options) as stock:
            expected = stock.run_all(inputs)
        with replay(target, mode=mode, **options) as ours:
            results = ours.run_all(inputs)
        for data, want, got in zip(inputs, expected, results, strict=True):
            assert got.status == want.status, f"status for {data[:20]}"
            assert got.logged == want.logged, f"comparisons for {data[:20]}"
            assert got.map == want.map or not same_map, f"map for {data[:20]}"
        assert results[-1].unconfirmed == 0
        return results

    return check
