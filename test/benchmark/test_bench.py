"""The benchmark's machinery on small programs. Nothing here judges a speed."""

import json
import os
import shutil
import sys
import time
from dataclasses import replace

import pytest

from afl_rewind.command import CommandError
from benchmark import cache, campaigns, programs, replay, toolchain, turns
from benchmark.catalog import CONFIGS, PLANTED_BUGS
from benchmark.fuzzer import Setup
from support import ROOT, run


@pytest.fixture(autouse=True, scope="module")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def bench(*arguments, **options):
    command = [sys.executable, "-m", "benchmark", *arguments]
    return run(command, cwd=ROOT, env={"PYTHONPATH": "utils/python"}, timeout=600, **options)


def harmless_setup(config):
    target = replace(PLANTED_BUGS["global-overflow"], arguments=("no-bug", "@@"))
    return Setup(target, CONFIGS[config], timeout_ms=2000)


def test_changed_pass_recompiles_and_changed_runtime_only_relinks(tmp_path, monkeypatch):
    library = shutil.copytree(toolchain.LIB, tmp_path / "lib")
    monkeypatch.setattr(toolchain, "LIB", library)
    unit = programs.Unit(programs.SOURCES / "empty.c")

    def times():
        program = programs.link("keyed", toolchain.REZZAN, [unit])
        return unit.compile(toolchain.REZZAN).stat().st_mtime_ns, program.stat().st_mtime_ns

    first = times()
    assert times() == first
    (library / "rezzan-rt.o").write_text("another runtime")
    relinked = times()
    assert relinked[0] == first[0]
    assert relinked[1] != first[1]
    next(library.glob("*pass*")).write_text("another pass")
    assert times()[0] != first[0]


def test_cache_never_empties_a_folder_that_it_did_not_make():
    theirs = cache.cache_root() / "theirs"
    theirs.mkdir()
    (theirs / "file").touch()
    with pytest.raises(CommandError, match="in the way"), cache.folder("theirs", "key"):
        pass
    assert (theirs / "file").exists()


def test_campaign_is_timed_after_profiling():
    values = campaigns.campaign(harmless_setup("profile"), seconds=1, trial=1)
    assert values["mode"] == "rewind"
    assert values["stability_percent"] == 100
    assert min(values["execs_per_second"], values["edges"], values["rewound_percent"]) > 0


def test_replay_runs_the_corpus_and_nothing_else():
    inputs = [b"note=a\n", b"name=b\nname=c\n"]
    with replay.replaying(harmless_setup("stock"), inputs) as running:
        assert running.run_for(0.2) >= len(inputs)
        queue = running.fuzzer.instance.inputs("queue")
        assert {entry.read_bytes() for entry in queue if "orig:" not in entry.name} == set(inputs)


@pytest.mark.parametrize("config", ["stock", "profile"])
def test_replay_waits_for_its_turn_without_a_timeout(config):
    setup = replace(harmless_setup(config), timeout_ms=500)
    with turns.paused_replays([(setup, [b"note=a\n"])]) as (waiting,):
        os.waitpid(waiting.fuzzer.process.pid, os.WUNTRACED)
        before = waiting.runs()
        time.sleep(1)
        assert waiting.runs() == before
        waiting.fuzzer.resume()
        assert waiting.run_for(0) > 0
        waiting.fuzzer.stop()
        assert not waiting.fuzzer.instance.inputs("hangs")


def test_probes_see_what_rewinding_saves():
    cases = [(harmless_setup(config), [b"note=a\n"]) for config in ("stock", "profile")]
    forked, rewound = turns.speeds_and_costs(cases, 0.3)
    for cost in ("faults_per_run", "syscalls_per_run"):
        assert forked[cost] > rewound[cost]
    assert forked["peak_kib"] > 100


@pytest.mark.parametrize(
    ("bug", "line", "kind"),
    [
        ("heap-overflow", 'name="a', "heap-buffer-overflow"),
        ("stack-overflow", "note=hello, world\t", "stack-buffer-overflow"),
        ("global-overflow", "level=#:", "global-buffer-overflow"),
        ("use-after-free", "name=a\ndrop=1", "heap-use-after-free"),
    ],
)
def test_planted_bug_needs_a_sanitizer_and_its_own_switch(bug, line, kind):
    checked, plain = (PLANTED_BUGS[bug].build(f) for f in (toolchain.REZZAN, toolchain.STOCK))
    assert f"ReZZan: {kind}" in run([checked, bug, "/dev/stdin"], input=line, check=False).stderr
    run([plain, bug, "/dev/stdin"], input=line)
    for other in PLANTED_BUGS.keys() - {bug}:
        run([checked, other, "/dev/stdin"], input=line)


def test_results_are_saved_resumed_and_reported(tmp_path):
    chosen = ["--sections=floor", "--configs=stock", "--timeout-ms=2000", "--output", tmp_path]

    def saved():
        return json.loads((tmp_path / "results.json").read_text())["measurements"]

    bench(*chosen, "--trials=1")
    first = saved()
    assert [row["key"]["config"] for row in first] == ["stock", "loop"]
    shown = bench(*chosen, "--trials=2", "--resume").stdout
    assert (saved()[:2], len(saved())) == (first, 4)
    (tmp_path / "results.md").unlink()
    assert bench("--report", "--output", tmp_path).stdout == shown
    assert "| empty |" in (tmp_path / "results.md").read_text()


def test_unknown_name_is_refused_with_the_known_ones():
    assert "'gcc' is not one of readelf, objdump" in bench("--targets=gcc", check=False).stderr


@pytest.mark.long
def test_demo_prints_two_speeds_and_a_report():
    shown = run(["make", "demo"], cwd=ROOT, timeout=600).stdout
    assert shown.count("execs/s") == 2
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in shown
