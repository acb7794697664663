"""The choice of mode and the watchdog, each with a real cause."""

import itertools

import pytest


def test_static_target_forks_and_says_why(start, target):
    campaign = start([target("parser", "-static"), "@@"]).wait_for(mode="fork").stop()
    assert "statically linked" in campaign.ours["mode_reason"]
    assert campaign.ours["mode_reason"] in campaign.output
    assert campaign.ours["runs_forked"] == campaign.engine["execs_done"]


def test_refusal_of_the_runtime_is_passed_on(start, target):
    campaign = start([target("parser", AFL_USE_LSAN="1"), "@@"]).wait_for(mode="fork").stop()
    assert "LSan" in campaign.ours["mode_reason"]
    assert campaign.ours["mode_reason"] in campaign.output


def test_target_without_a_fork_server_forks(start, target):
    campaign = start([target("parser"), "@@"], env={"AFL_NO_FORKSRV": "1"})
    assert "no fork server" in campaign.wait_for(mode="fork").stop().ours["mode_reason"]
    assert not campaign.inputs("crashes")


def test_target_that_always_bails_forks(start, target):
    campaign = start([target("forker")]).wait_for(mode="fork", runs_forked=1).stop()
    assert "nearly every input" in campaign.ours["mode_reason"]
    assert campaign.ours["reprofiles"] == "0"


def test_profiling_ends_by_itself(start, target):
    start([target("parser"), "@@"], env={"AFL_PROFILE_TIME": ""}).rewind_and_stop()


def test_profiling_lasts_as_long_as_asked(start, target):
    campaign = start([target("parser"), "@@"], env={"AFL_PROFILE_TIME": "1000"})
    campaign.wait_for(run_time=6).stop()
    assert campaign.ours["mode"] == "profiling"
    assert (campaign.ours["runs_rewound"], campaign.ours["runs_forked"]) == ("0", "0")


def test_harness_that_leaks_is_rewound(start, target):
    start([target("harness", "-DLEAK")]).rewind_and_stop()


def test_harness_with_costly_set_up_keeps_its_loop(start, target):
    campaign = start([target("harness", "-DLAZY_TABLE")], env={"AFL_PROFILE_TIME": "4"})
    campaign.wait_for(mode="fork", stock_loop="1", runs_forked=100).stop()
    assert "persistent loop" in campaign.ours["mode_reason"]


def test_changed_file_starts_a_new_profile_then_ends_the_vfs(start, target, tmp_path):
    settings = tmp_path / "settings"
    settings.write_text("quiet")
    campaign = start([target("configured")]).wait_for(mode="rewind", runs_rewound=1)
    entries = {path.name for path in campaign.inputs("queue")}

    settings.write_text("quiet still")
    campaign.wait_for(mode="rewind", reprofiles="1", vfs="1")
    assert f"mode profiling: a cached file changed: {settings}" in campaign.output

    counter = itertools.count()
    campaign.wait_until(
        lambda: settings.write_text(f"quiet {next(counter)}") and campaign.ours["vfs"] == "0"
    )
    campaign.wait_for(mode="rewind", reprofiles="2").stop()
    assert "the watchdog has turned the VFS off" in campaign.ours["mode_reason"]
    assert entries <= {path.name for path in campaign.inputs("queue")}


def test_mismatches_descend_the_whole_ladder(start, target):
    campaign = start([target("ageing")]).wait_for(mode="fork", audit_mismatches=3).stop()
    assert campaign.ours["reprofiles"] == "2"
    assert "audits keep finding" in campaign.ours["mode_reason"]
    assert "the watchdog has turned the VFS off" in campaign.output


def test_random_target_is_reported_and_left_alone(start, target):
    campaign = start([target("dice")]).wait_for(target_random="1", audits=30).stop()
    assert (campaign.ours["mode"], campaign.ours["vfs"]) == ("rewind", "1")
    assert campaign.ours["reprofiles"] == "0"
    assert "random by itself" in campaign.ours["mode_reason"]
    assert "random by itself" in campaign.output


@pytest.mark.long
def test_random_target_survives_the_engines_figures(start, target):
    campaign = start([target("dice")]).wait_for(run_time=200, seconds=300).stop()
    assert float(campaign.engine["stability"].rstrip("%")) < 95
    assert (campaign.ours["mode"], campaign.ours["reprofiles"]) == ("rewind", "0")


@pytest.mark.long
def test_fall_of_stability_starts_a_new_profile(start, target, library, tmp_path):
    settings = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("scrambler"))}
    campaign = start([target("gated")], env=settings).wait_for(mode="rewind")
    (tmp_path / "now").touch()
    campaign.wait_for(mode="rewind", reprofiles="1", seconds=200).stop()
    assert "mode profiling: stability fell below 95%" in campaign.output
    assert campaign.ours["audit_mismatches"] == "0"
