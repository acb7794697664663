"""The benchmark's machinery on small programs. Nothing here judges a speed."""

import json
import os
import shutil
import sys
import threading
import time
from dataclasses import replace

import pytest

from afl_rewind.command import CommandError
from benchmark import cache, campaigns, lanes, programs, replay, toolchain, turns
from benchmark.catalog import CONFIGS, PLANTED_BUGS, TARGETS
from benchmark.fuzzer import Setup
from benchmark.plan import Job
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


def test_own_program_is_measured_from_its_builds_command_and_seeds(tmp_path):
    target = PLANTED_BUGS["global-overflow"]
    program = shutil.copy(target.build(toolchain.STOCK), tmp_path / "my tool")
    short = ["--seconds=1", "--trials=1", "--sections=campaign", "--output", tmp_path]
    shown = bench(*short, "--stock", program, "--seeds", target.seeds, "--", "no-bug", "@@").stdout
    assert "| Rewind, over AFL++ |" in shown and "| my tool |" in shown
    rows = json.loads((tmp_path / "results.json").read_text())["measurements"]
    assert [row["key"]["config"] for row in rows] == ["stock", "profile"]
    assert all(row["values"]["edges"] > 10 for row in rows), "it must get to read its input"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--", "@@"], "give at least --stock and --seeds"),
        (["--stock=README.md", "--seeds=testcases"], "README.md' is not a program"),
        (["--stock=/bin/true", "--seeds=README.md"], "README.md' is not a folder"),
        (["--stock=/bin/true", "--seeds=testcases", "--publish"], "the benchmark's own targets"),
        (["--cores=9999"], "are available"),
    ],
)
def test_bad_options_are_refused(arguments, complaint):
    done = bench(*arguments, check=False)
    assert done.returncode and complaint in done.stderr


def test_jobs_that_run_side_by_side_have_a_core_each():
    cores = os.sched_getaffinity(0)
    together = threading.Barrier(len(cores), timeout=60)

    def measure():
        together.wait()
        return [{"cores": os.sched_getaffinity(0)}]

    jobs = [Job("campaign", n, [harmless_setup("stock")], measure) for n in range(len(cores))]
    used = [sorted(values["cores"]) for _, (values,) in lanes.measure_all(jobs, len(cores))]
    assert sorted(used) == [[core] for core in sorted(cores)]
    assert os.sched_getaffinity(0) == cores


@pytest.mark.parametrize("name", ["cpython", "cpython-init"])
def test_embedded_python_does_its_work(name, tmp_path):
    (tmp_path / "input").write_text("[1,2]")
    program = TARGETS[name].build(toolchain.REZZAN)
    assert run([program, tmp_path / "input"]).stdout == f"{len('[1, 2]')}\n"


def test_unknown_name_is_refused_with_the_known_ones():
    assert "'gcc' is not one of readelf, objdump" in bench("--targets=gcc", check=False).stderr


@pytest.mark.long
def test_demo_prints_two_speeds_and_a_report():
    shown = run(["make", "demo"], cwd=ROOT, timeout=600).stdout
    assert shown.count("execs/s") == 2
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in shown
