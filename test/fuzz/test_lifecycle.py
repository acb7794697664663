"""Ending, resuming and restarting campaigns, and output folders that cannot be used."""

import os
import re
import signal
from contextlib import suppress

import pytest

from fuzz.live import processes_in, segments_of, wait_until
from support import BIN, run, write_seeds


def contents(folder, pattern="id:*"):
    return {path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_engine(start, target, tmp_path, kill, number):
    campaign = start([target("sleeper")], "-t", 600000).wait_for(mode="rewind")
    pid = campaign.process.pid
    (tmp_path / "sleep").touch()
    campaign.wait_until((tmp_path / "asleep").exists)
    assert segments_of(pid) and len(processes_in(tmp_path)) > 3

    kill(pid, number)
    assert campaign.process.wait(60) == (-number if number == signal.SIGKILL else 0)
    wait_until(lambda: not processes_in(tmp_path) and not segments_of(pid), seconds=30)
    assert "Profile summary" in campaign.output


def test_segments_of_a_static_target_are_removed(start, target):
    campaign = start([target("parser", "-static"), "@@"]).wait_for(mode="fork")
    assert segments_of(campaign.process.pid)
    campaign.process.kill()
    wait_until(lambda: not segments_of(campaign.process.pid), seconds=30)


def test_pipe_closes_with_the_campaign(target, tmp_path):
    write_seeds(tmp_path / "in", [b"hello"])
    command = [BIN / "afl-fuzz", "-P", "-E", 500, "-i", "in", "-o", "out", target("parser")]
    assert run(command, cwd=tmp_path).stdout.splitlines()[-1].startswith("    Watchdog")


@pytest.mark.parametrize(("seeds", "env"), [("-", {}), ("in", {"AFL_AUTORESUME": "1"})])
def test_resume_after_a_kill_and_a_rebuild_loses_nothing(start, target, tmp_path, seeds, env):
    (tmp_path / "words").write_text('word="CRASH"\n')
    first = start([target("parser"), "@@"], "-x", "words", env={"AFL_DISABLE_TRIM": "1"})
    first.wait_for(mode="rewind").wait_until(lambda: contents(first.folder / "crashes") - {b""})
    first.process.kill()
    first.process.wait()
    wait_until(lambda: not processes_in(tmp_path))
    queue, crashes = contents(first.folder / "queue") - {b""}, contents(first.folder / "crashes")

    (tmp_path / "ram").mkdir()
    settings = env | {"AFL_DISABLE_TRIM": "1", "AFL_TMPDIR": "ram"}
    second = start([target("parser", "-O0"), "@@"], seeds=seeds, env=settings).rewind_and_stop()
    assert queue <= contents(second.folder / "queue")
    assert crashes <= contents(second.folder, "crashes*/id:*")
    assert all(crash.startswith(b"CRASH") for crash in contents(second.folder / "crashes"))
    assert "mode profiling" in second.output


def test_unconfirmed_crashes_survive_a_fresh_start(start, target):
    first = start([target("ageing", "-DCRASH")]).wait_for(crashes_unconfirmed=1).stop()
    kept = contents(first.folder, "crashes_unconfirmed/*")
    assert kept and "crashes_unconfirmed" in first.output
    second = start([target("parser")]).rewind_and_stop()
    assert contents(second.folder, "crashes_unconfirmed/*") == kept


def test_folder_moves_between_stock_and_ours(start, target, tmp_path):
    command = [target("parser"), "@@"]
    start(command).rewind_and_stop()
    for seeds in ("-", "in"):
        stock = ["/usr/bin/afl-fuzz", "-E", 100, "-t", 2000, "-i", seeds, "-o", "out"]
        run([*stock, *command], cwd=tmp_path)
        assert "not started with -P profile" in run([BIN / "afl-profile", tmp_path / "out"]).stdout
    start(command, seeds="-").rewind_and_stop()


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):  # An audit's child lives for one run.
            os.kill(pid, number)


def test_second_campaign_leaves_a_busy_folder_alone(start, target):
    first = start([target("parser")]).wait_for(mode="rewind")
    # Frozen, so that it does not repair what the second one might damage.
    frozen = processes_in(first.folder.parent.parent)
    signal_all(frozen, signal.SIGSTOP)
    try:
        second = start([target("parser")])
        assert second.process.wait(60) == 1
        assert "is in use" in second.output and "Profile" not in second.output
        assert first.ours["fuzzer_pid"] == str(first.process.pid)
    finally:
        signal_all(frozen, signal.SIGCONT)


def test_refused_start_changes_nothing(start, target):
    first = start([target("parser")]).rewind_and_stop()
    stats = first.folder / "fuzzer_stats"
    stats.write_text(re.sub(r"(start_time *:).*", r"\1 1", stats.read_text()))
    before = contents(first.folder, "*")
    second = start([target("parser")])
    assert second.process.wait(60) == 1
    assert "At-risk data" in second.output
    assert contents(first.folder, "*") == before


def test_unusable_output_folder_is_named(start, target, tmp_path):
    (tmp_path / "out").write_text("mine")
    campaign = start([target("parser")])
    assert campaign.process.wait(60) == 1
    assert "out/default" in campaign.output and "Not a directory" in campaign.output
    assert (tmp_path / "out").read_text() == "mine"


# Mounts a small disk that only this script sees, and fills it once the campaign is under way.
FILL_THE_DISK = """
mount -t tmpfs -o size=4m none out || exit
"$@" > log &
until [ -s out/default/profile_stats ] && [ -s out/default/fuzzer_stats ]; do sleep 0.1; done
cat /dev/zero > out/filler
timeout 30 sh -c 'until grep -q "cannot write" log; do sleep 0.1; done'
kill -INT $!
wait
cat log
cat out/default/profile_stats >&2
"""


def test_full_disk_is_named(target, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs user namespaces")
    write_seeds(tmp_path / "in", [b"hello"])
    (tmp_path / "out").mkdir()
    fuzz = [BIN / "afl-fuzz", "-P", "-V", 60, "-t", 2000, "-i", "in", "-o", "out", target("forker")]
    done = run([*unshare, "sh", "-c", FILL_THE_DISK, "sh", *fuzz], cwd=tmp_path)
    assert "No space left on device: cannot write" in done.stdout
    assert "no space left on the disk that holds" in done.stderr
    assert "mode_reason" in done.stderr
