"""Crashes that only a run in the rewind runtime repeats."""

import json
import signal
from pathlib import Path

import pytest

from support import BIN, ROOT, build, fuzz, run
from triage.folders import FAULTY, campaign, fill


@pytest.fixture(scope="module", params=[["@@"], []], ids=["file", "stdin"])
def crash(tmp_path_factory, request):
    work = tmp_path_factory.mktemp("drawn")
    program = build(FAULTY / "drawn.c", work / "drawn", env={"AFL_USE_REZZAN": "1"})
    env = {"AFL_BENCH_UNTIL_CRASH": "1", "AFL_PROFILE_TIME": "0"}
    found = fuzz(work, [program, *request.param], options=["-m", 1000], seconds=120, env=env)
    (path,) = found.inputs("crashes")[:1]
    if not (found.folder / "draws" / path.name).exists():
        pytest.skip("a plain fork had the same bad luck")
    return path


def test_afl_run_repeats_the_draws(crash):
    done = run([BIN / "afl-run", crash], check=False)
    assert (done.returncode, done.stdout) == (-signal.SIGABRT, "drew 0\n")
    assert f"in when_unlucky {FAULTY}/drawn.c:7" in done.stderr


def test_triage_minimizes_with_the_draws(crash):
    shown = run([BIN / "rezzan-triage", "--json", "--minimize", crash.parents[1]]).stdout
    (bug,) = json.loads(shown)["bugs"]
    assert (bug["stack"][0]["function"], bug["needs_draws"]) == ("when_unlucky", True)
    assert Path(bug["minimized_input"]).stat().st_size == 1
    assert "when_unlucky" in run([BIN / "afl-run", bug["minimized_input"]], check=False).stderr


def test_gdb_stops_in_the_worker(crash):
    shown = run([BIN / "afl-run", "--gdb", crash], check=False).stdout
    assert "\n7\t__attribute__((noinline)) void when_unlucky" in shown


def test_other_build_runs_without_the_draws(crash):
    done = run([BIN / "afl-run", crash, "--", "echo", "plain"])
    assert done.stdout.endswith("plain\n") and "draws" not in done.stderr


def test_triage_of_a_server(tmp_path):
    source = ROOT / "test/fuzz/targets/one_client.c"
    server = build(source, tmp_path / "server", env={"AFL_USE_REZZAN": "1"})
    env = {"AFL_PROFILE_SOCKET": "tcp:4000"}
    folder = campaign(tmp_path, [server], [b"a crash here"], "-Pprofile", env=env, timeout=3000)
    fill(folder.with_name("hangs"), [b"spin"])
    found = json.loads(run([BIN / "rezzan-triage", "--json", "--minimize", folder.parent]).stdout)
    assert [Path(bug["minimized_input"]).read_bytes() for bug in found["bugs"]] == [b"crash"]
    assert [(h["kind"], h["stack"][0]["function"]) for h in found["hangs"]] == [("spin", "serve")]
    assert "in serve " in run([BIN / "afl-run", "--gdb", folder / "id:000000,sig:06"]).stdout
