"""-P profile together with the engine's features."""

import os
import re
import shutil

import pytest

from support import BIN, BUILD, run, write_seeds

REQUIRED_STATS = {
    *("mode", "mode_reason", "runs_rewound", "runs_forked", "reprofiles"),
    *("audits", "audit_mismatches", "crashes_unconfirmed"),
}


def test_profiles_then_rewinds_and_reports(start, target):
    program = target("parser")
    campaign = start([program, "@@"]).wait_for(audits=1).rewind_and_stop()
    stats = campaign.ours
    assert stats.keys() >= REQUIRED_STATS
    assert not campaign.inputs("crashes")

    # Final on return: every run of the engine's is accounted for, but for one that was cut short.
    runs = sum(int(stats[f"runs_{kind}"]) for kind in ("profiling", "rewound", "forked"))
    assert abs(runs - int(campaign.engine["execs_done"])) <= 1

    assert re.findall(r"Profile: mode (\w+): ", campaign.output) == ["profiling", "rewind"]
    summary = campaign.output.partition("We're done here")[2]
    assert re.search(r"[1-9]\d* execs/s while profiling, [1-9]\d* execs/s after", summary)
    assert f"({stats['runs_rewound']} rewound" in summary
    assert "Mistyped" not in campaign.output and "LD_PRELOAD is set" not in campaign.output

    profile = (campaign.folder / "profile").read_text()
    assert profile.startswith("afl-rewind profile version 1\n")
    assert re.search(rf"^ +104 +\d+  letter_counts +{program}$", profile, re.MULTILINE)
    assert re.search(r"_IO_\w+ +/.*/libc\.so\.6$", profile, re.MULTILINE)
    assert "never_changed" not in profile
    assert re.search(r"^emulated +\d+  read$", profile, re.MULTILINE)


@pytest.mark.parametrize(
    ("options", "arguments", "env"),
    [
        ([], [], {}),
        (["-f", "input file"], ["input file"], {}),
        (["-f", "in/../input"], ["./input"], {}),
        (["-N", "-f", "input"], ["input"], {}),
        (["-e", "txt"], ["@@"], {}),
        (["-e", "txt"], ["@@"], {"AFL_TMPDIR": "."}),
        (["-m", "200", "-t", "3000+"], ["@@"], {}),
        ([], ["@@"], {"AFL_PROFILE_NO_VFS": "1"}),
    ],
)
def test_input_reaches_the_target(start, target, options, arguments, env):
    campaign = start([target("parser"), *arguments], *options, env=env).rewind_and_stop()
    assert not campaign.inputs("crashes")
    assert len(campaign.inputs("queue")) > 1
    assert campaign.ours["vfs"] == ("0" if "AFL_PROFILE_NO_VFS" in env else "1")


def test_dictionary(start, target, tmp_path):
    (tmp_path / "words").write_text('word="CRASH"\n')
    campaign = start([target("parser"), "@@"], "-x", "words", env={"AFL_PROFILE_TIME": "0"})
    campaign.wait_until(lambda: campaign.inputs("crashes"))
    campaign.rewind_and_stop()


def test_cmplog(start, target):
    logging = target("parser", AFL_LLVM_CMPLOG="1")
    campaign = start([target("parser"), "@@"], "-c", logging, "-l", 3)
    # One worker for each of the two programs.
    campaign.wait_for(workers_started=2).rewind_and_stop()
    assert "cmplog_refusal" not in campaign.ours
    assert all(path.read_bytes().startswith(b"CRASH") for path in campaign.inputs("crashes"))


def test_custom_mutator(start, target, library, tmp_path):
    settings = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("mutator"))}
    campaign = start([target("parser"), "@@"], env=settings).wait_for(mode="rewind")
    (tmp_path / "now").touch()
    campaign.wait_until(lambda: campaign.inputs("crashes"))
    assert campaign.rewind_and_stop().ours["crashes_confirmed"] != "0"


def test_crash_command_does_not_disturb_the_campaign(start, target, tmp_path):
    (tmp_path / "words").write_text('word="CRASH"\n')
    program = target("parser")
    campaign = start([program, "@@"], "-x", "words", "-I", f"{program} words && touch replayed #")
    campaign.wait_until((tmp_path / "replayed").exists)
    campaign.rewind_and_stop()


def test_crash_exploration(start, target, tmp_path):
    write_seeds(tmp_path / "crashes", [b"CRASH here"])
    campaign = start([target("parser"), "@@"], "-C", seeds="crashes")
    campaign.wait_for(runs_forked=10).stop()
    assert all(path.read_bytes().startswith(b"CRASH") for path in campaign.inputs("queue"))
    assert campaign.ours["crashes_unconfirmed"] == "0"


@pytest.mark.parametrize("variable", ["AFL_PRELOAD", "LD_PRELOAD"])
def test_users_preload_reaches_the_target_alone(start, target, library, variable):
    program = target("needs_preload", "-fPIC")
    start([program], env={variable: str(library("preloaded"))}).rewind_and_stop()


@pytest.mark.parametrize(
    "env", [{}, {"ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=0"}]
)
def test_asans_allocator_does_not_end_start_up(start, target, tmp_path, env):
    start([target("long_startup", AFL_USE_ASAN="1")], env=env).rewind_and_stop()
    profile = (tmp_path / "out/default/profile").read_text()
    assert int(re.search(r"^calls_before_snapshot +(\d+)", profile, re.MULTILINE)[1]) >= 500


def test_two_instances_sync(start, target, tmp_path):
    command = [target("parser"), "@@"]
    main = start(command, "-M", "main", name="main").wait_for(mode="rewind")
    main.wait_until(lambda: len(main.inputs("queue")) > 3)
    second = start(command, "-S", "second", name="second", env={"AFL_IMPORT_FIRST": "1"})
    second.wait_for(mode="rewind")
    status = run([BIN / "afl-whatsup", "-s", tmp_path / "out"]).stdout
    assert re.search(r"Fuzzers alive : 2\b", status)
    assert any("sync:main" in path.name for path in second.rewind_and_stop().inputs("queue"))
    assert not main.rewind_and_stop().inputs("crashes") + second.inputs("crashes")
    assert sorted(os.listdir(tmp_path / "out")) == ["main", "second"]


def test_tree_works_where_the_loader_cannot_name_it(start, target, tmp_path):
    tree = tmp_path / "a b:$LIB ünï"
    for name in ("bin/afl-fuzz", "lib/afl-rewind/librewind.so", "lib/afl-rewind/libengine-hook.so"):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / name, tree / name)
    campaign = start([target("parser"), "@@"], fuzzer=tree / "bin/afl-fuzz").rewind_and_stop()
    assert "Profile summary" in campaign.output
    assert "cannot be preloaded" not in campaign.output
