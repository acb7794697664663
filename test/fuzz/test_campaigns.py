"""-P profile together with the engine's features."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from fuzz.live import processes_in, wait_until
from rewind.replaying import children
from support import BIN, BUILD, CLANG, engine_release, run, write_seeds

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


def test_cmplog_finds_a_magic_value(start, target):
    logging = target("magic", AFL_LLVM_CMPLOG="1")
    # Debian 12's engine starts the main target in any case.
    campaign = start([logging, "@@"], "-c", logging, "-l", 3, env={"AFL_PROFILE_TIME": "0"})
    campaign.wait_until(lambda: campaign.inputs("crashes"))
    # One worker for each of the two programs.
    campaign.wait_for(workers_started=2).rewind_and_stop()
    assert "cmplog_refusal" not in campaign.ours and "ignores the -c" not in campaign.output
    assert {path.read_bytes()[:4] for path in campaign.inputs("crashes")} == {b"\x8d\x1e\xc7\x5a"}


def test_cmplog_binary_is_used_or_the_user_is_told(start, target):
    logging = target("magic", AFL_LLVM_CMPLOG="1")
    campaign = start([target("magic"), "@@"], "-c", logging, "-l", 3)
    campaign.wait_until(lambda: campaign.inputs("crashes") or "with -c 0" in campaign.output)


@pytest.mark.parametrize("refused", ["main", "cmplog"])
def test_input_reaches_both_programs_when_one_is_not_rewound(start, target, refused):
    main = target("magic", *(["-static"] if refused == "main" else []), AFL_LLVM_CMPLOG="1")
    logging = target("magic", *(["-static"] if refused == "cmplog" else []), AFL_LLVM_CMPLOG="1")
    campaign = start([main, "@@"], "-c", logging, "-l", 3, env={"AFL_PROFILE_TIME": "0"})
    campaign.wait_until(lambda: campaign.inputs("crashes"))


def test_hang_is_saved(start, target, tmp_path):
    (tmp_path / "words").write_text('word="STALL"\n')
    settings = {"AFL_PROFILE_TIME": "0", "AFL_HANG_TMOUT": "700"}
    campaign = start([target("magic"), "@@"], "-x", "words", "-t", 300, env=settings)
    campaign.wait_until(
        lambda: any(b"STALL" in hang.read_bytes() for hang in campaign.inputs("hangs"))
    )
    assert campaign.stop().ours["mode"] == "rewind"


@pytest.mark.parametrize("flags", [[], ["-DLOOP"]], ids=["rerun", "loop"])
def test_timeouts_get_the_chosen_signal(start, target, tmp_path, flags):
    (tmp_path / "words").write_text('word="STALL"\n')
    settings = {"AFL_KILL_SIGNAL": str(signal.SIGUSR1.value), "AFL_PROFILE_TIME": "0"}
    campaign = start([target("polite", *flags)], "-x", "words", "-t", 300, env=settings)
    campaign.wait_until((tmp_path / "signalled").exists)
    assert campaign.stop().ours["crashes_unconfirmed"] == "0"


def test_campaign_goes_on_without_its_supervisor(start, target, tmp_path):
    campaign = start([target("parser"), "@@"], "-V", 6, env={"AFL_PROFILE_TIME": "100"})
    campaign.wait_for(mode="profiling")
    names = {pid: Path(f"/proc/{pid}/comm") for pid in children(campaign.process.pid)}
    (supervisor,) = [pid for pid, name in names.items() if name.read_text() == "afl-supervisor\n"]
    os.kill(supervisor, signal.SIGKILL)
    campaign.wait_until(lambda: "the supervisor has died" in campaign.output)
    assert campaign.process.wait(60) == 0
    assert int(campaign.engine["execs_done"]) > 0
    wait_until(lambda: not processes_in(tmp_path))


def test_second_campaign_shares_a_temporary_folder(start, target, tmp_path):
    (tmp_path / "ram").mkdir()
    for name in ("first", "second"):
        start(
            [target("parser"), "@@"], "-S", name, name=name, env={"AFL_TMPDIR": "ram"}
        ).rewind_and_stop()
        assert not list((tmp_path / "ram").iterdir())


def test_main_instance_with_a_share_in_its_name(start, target):
    campaign = start([target("parser"), "@@"], "-M", "main:1/2", name="main").rewind_and_stop()
    assert len(campaign.inputs("queue")) > 1


def test_asan_as_a_shared_library(start, target):
    runtime = Path(run([CLANG, "-print-file-name=libclang_rt.asan-x86_64.so"]).stdout.strip())
    flags = ["-fsanitize=address", "-shared-libasan", f"-Wl,-rpath,{runtime.parent}"]
    start([target("parser", *flags), "@@"]).rewind_and_stop()


def test_iteration_of_a_loop_is_not_an_exit_with_zero(start, target):
    campaign = start([target("harness", "-DLEAK")], env={"AFL_CRASH_EXITCODE": "0"})
    assert not campaign.wait_for(runs_rewound=100).stop().inputs("crashes")


def test_input_above_a_mebibyte_arrives_whole(start, target, library):
    if engine_release() >= (5, 0):
        pytest.skip("this engine refuses a -G above a mebibyte")
    settings = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("padder")), "AFL_PROFILE_TIME": "0"}
    settings["AFL_DISABLE_TRIM"] = "1"  # The engine trims past the post-processor.
    campaign = start([target("long_input"), "@@"], "-G", 1_200_000, env=settings)
    campaign.wait_until(lambda: len(campaign.inputs("queue")) > 1)
    assert not campaign.wait_for(runs_rewound=100).stop().inputs("crashes")
    assert campaign.ours["crashes_unconfirmed"] == "0"


def test_custom_mutator(start, target, library, tmp_path):
    settings = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("mutator"))}
    campaign = start([target("parser"), "@@"], env=settings).wait_for(mode="rewind")
    (tmp_path / "now").touch()
    campaign.wait_until(lambda: campaign.inputs("crashes"))
    assert campaign.rewind_and_stop().ours["crashes_confirmed"] != "0"


def test_mutator_that_delivers_the_input_itself(start, target, library, tmp_path):
    if b"afl_custom_fuzz_send" not in Path("/usr/bin/afl-fuzz").read_bytes():
        pytest.skip("this engine has no such hook")
    (tmp_path / "words").write_text('word="CRASH"\n')
    settings = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(library("sender")), "AFL_DISABLE_TRIM": "1"}
    for path in ("sent", "other"):
        options = ["-f", path, "-x", "words", "-S", path]
        campaign = start(
            [target("parser"), "sent"],
            *options,
            name=path,
            env=settings | {"AFL_PROFILE_TIME": "0"},
        )
        campaign.wait_until(lambda campaign=campaign: campaign.inputs("crashes"))
        assert campaign.stop().ours["crashes_unconfirmed"] == "0"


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
    # AFL++ 5 does not sync with an instance that has started in the same second.
    main = start(command, "-M", "main", name="main").wait_for(mode="rewind", run_time=2)
    main.wait_until(lambda: len(main.inputs("queue")) > 3)
    second = start(command, "-S", "second", name="second", env={"AFL_IMPORT_FIRST": "1"})
    # afl-whatsup goes by the engine's statistics, which come only after the dry run.
    second.wait_for(mode="rewind").wait_until(lambda: second.engine)
    status = run([BIN / "afl-whatsup", "-s", tmp_path / "out"]).stdout
    assert re.search(r"Fuzzers alive : 2\b", status)
    assert any("sync:main" in path.name for path in second.rewind_and_stop().inputs("queue"))
    assert not main.rewind_and_stop().inputs("crashes") + second.inputs("crashes")
    assert sorted(os.listdir(tmp_path / "out")) == ["main", "second"]


def test_tree_works_where_the_loader_cannot_name_it(start, target, tmp_path):
    tree = tmp_path / "a b:$LIB ünï"
    for name in ("bin/afl-fuzz", "lib/afl-rewind/librewind.so", "lib/afl-rewind/libserver.so"):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / name, tree / name)
    campaign = start([target("parser"), "@@"], fuzzer=tree / "bin/afl-fuzz").rewind_and_stop()
    assert "Profile summary" in campaign.output
    assert "cannot be preloaded" not in campaign.output
