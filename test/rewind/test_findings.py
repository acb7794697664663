"""What a stock fork would find is found, also where a second try would not meet it."""

import os
import signal

import pytest

from fuzz.live import LiveCampaign
from rewind.replaying import HERE
from support import LIB, build, run


@pytest.fixture(scope="module")
def lucky(tmp_path_factory):
    return build(HERE / "faulty/lucky.c", tmp_path_factory.mktemp("lucky") / "lucky")


def count_crashes(results):
    return sum(os.WIFSIGNALED(result.status) for result in results)


@pytest.mark.parametrize("kind", [b"r", b"d", b"t"], ids=["getrandom", "device", "clock"])
def test_crash_that_needs_its_draws_is_confirmed_with_them(lucky, replay, kind):
    with replay([lucky, "@@"]) as server:
        results = server.run_all([kind] * 400)
    assert count_crashes(results) >= results[-1].by_draws > 0
    assert (results[-1].unconfirmed, results[-1].mismatches) == (0, 0)


@pytest.mark.parametrize(("setting", "is_shared"), [("0", True), ("1", False)])
def test_runs_share_the_draws_of_start_up_unless_told_not_to(lucky, replay, setting, is_shared):
    env = {"DRAW_AT_START": "1", "AFL_PROFILE_EARLY_SNAPSHOT": setting}
    with replay([lucky, "@@"], env=env) as server:
        results = server.run_all([b"s"] * 20)
    assert (len({result.status for result in results}) == 1) == is_shared
    assert (results[-1].forked, results[-1].mismatches) == (0, 0)


@pytest.mark.parametrize("mode", ["rewind", "no-vfs"])
@pytest.mark.parametrize("kind", [b"m", b"l"], ids=["shared memory", "lock file"])
def test_first_try_hides_no_crash_from_the_second(lucky, replay, kind, mode):
    with replay([lucky, "@@"], mode=mode) as server:
        assert count_crashes(server.run_all([b"a", b"a", kind])) == 1


def test_saved_draws_repeat_the_crash_every_time(lucky, tmp_path):
    (tmp_path / "words").write_text('word="r"\n')
    campaign = LiveCampaign(tmp_path, [lucky, "@@"], "-x", "words", env={"AFL_PROFILE_TIME": "0"})
    try:
        campaign.wait_until(lambda: list(campaign.folder.glob("draws/id*")))
    finally:
        campaign.stop()
    draws = min(campaign.folder.glob("draws/id*"))
    place = tmp_path / "place"
    command = [LIB / "fresh-run", "-d", draws, campaign.folder / "crashes" / draws.name, place]
    runs = [run([*command, lucky, place], check=False) for _ in range(3)]
    assert {done.returncode for done in runs} == {-signal.SIGABRT}
    assert len({done.stderr for done in runs}) == 1 and runs[0].stderr.startswith("drew ")

    draws.write_text(draws.read_text().removesuffix("end\n"))
    assert "damaged" in run([*command, lucky, place], check=False).stderr
