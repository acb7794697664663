"""afl-run, and the record of a campaign that it reads."""

import fcntl
import os
import shlex
import shutil
import signal

import pytest

from support import BIN, build, needs_own_mounts, run
from triage.folders import FAULTY, campaign, fill

PROFILE = ["-P", "profile"]
FIRST = "id:000000,sig:06"
STOCK = ["env", "PATH=/usr/bin:/bin", "afl-fuzz"]
WORD = os.fsdecode(b'it\'s "a" \\x41 $HOME\t\xc3\xa9\xc2\x9b')


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    return build(FAULTY / "setting.c", tmp_path_factory.mktemp("setting") / "setting")


def afl_run(*arguments, **options):
    return run([BIN / "afl-run", *arguments], check=False, **options)


def seen(*arguments, **options):
    done = afl_run(*arguments, **options)
    assert done.returncode == 7, done.stderr
    return dict(line.split("=", 1) for line in done.stdout.splitlines())


def test_repeats_the_campaigns_setting(setting, tmp_path):
    work = tmp_path / "a\\b c"
    work.mkdir()
    shutil.copy(setting, work / "t")
    env = {"PARSER_MODE": "strict", "AFL_PRELOAD": "libm.so.6"}
    fuzz = ["prlimit", "--stack=3145728:", BIN / "afl-fuzz"]
    campaign(work, ["./t", WORD], [b"\7"], *PROFILE, "-m", "900", env=env, fuzz=fuzz)
    assert "\\x09é\\xc2\\x9b'\n" in (work / "out/default/campaign_setup").read_text()
    moved = (work / "out").rename(tmp_path / "moved")
    assert seen(moved / "default/crashes" / FIRST, env={"PARSER_MODE": "lax", "TZ": "EST"}) == {
        **{"PARSER_MODE": "strict", "LD_PRELOAD": "libm.so.6"},
        **{"SERVICE_TOKEN": "", "DATABASE_URL": "", "TZ": os.environ.get("TZ", "")},
        **{"stack": "3145728", "memory": str(900 << 20)},
        **{"folder": str(work), "name": "./t", "word": WORD},
    }


def test_preloads_without_a_campaign(setting, tmp_path):
    (tmp_path / "input").write_bytes(b"\7")
    found = seen(tmp_path / "input", "--", setting, env={"AFL_PRELOAD": "libm.so.6"})
    assert found["LD_PRELOAD"] == "libm.so.6"


def test_secrets_are_not_recorded(setting, tmp_path):
    env = dict.fromkeys(("SERVICE_TOKEN", "NOT_THE_TARGETS"), "hunter2")
    env["DATABASE_URL"] = "sql://me:hunter2@localhost"
    crash = campaign(tmp_path, [setting], [b"\7"], *PROFILE, env=env) / FIRST
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []
    assert "the campaign had SERVICE_TOKEN" in afl_run(crash).stderr
    assert seen(crash, env=env)["SERVICE_TOKEN"] == "hunter2"


@pytest.mark.parametrize("maker", ["stock", "first release"])
def test_folder_without_our_record(setting, tmp_path, maker):
    env = {"AFL_TARGET_ENV": "PARSER_MODE='a b'", "AFL_PRELOAD": "libm.so.6"}
    folder = campaign(tmp_path, [setting], [b"\7"], "-m", "1G", env=env, fuzz=STOCK)
    setup = folder.with_name("fuzzer_setup")
    if maker == "first release":  # Its -P profile left only this trace there.
        ours = "AFL_PRELOAD=/opt/x/lib/afl-rewind/librewind.so:"
        setup.write_text(setup.read_text().replace("AFL_PRELOAD=", ours))
    shown = run([BIN / "afl-profile", folder.parent]).stdout
    assert ("Command   afl-fuzz -P profile" in shown) == (maker != "stock")
    found = seen(folder / FIRST)
    assert (found["PARSER_MODE"], found["LD_PRELOAD"]) == ("a b", "libm.so.6")
    assert (found["folder"], found["memory"]) == (str(tmp_path), str(1 << 30))


def test_record_of_an_earlier_campaign_is_ignored(setting, tmp_path):
    record = campaign(tmp_path, [setting, "old"], [], *PROFILE).with_name("campaign_setup")
    record.write_text(record.read_text().replace("time     1", "time     "))
    folder = campaign(tmp_path, [setting, "new"], [b"\7"], fuzz=STOCK)
    assert seen(folder / FIRST)["word"] == "new"


def test_refused_campaign_leaves_the_record(setting, tmp_path):
    record = campaign(tmp_path, [setting, "old"], [], *PROFILE).with_name("campaign_setup")
    before = record.read_text()
    assert shlex.split(before.splitlines()[1])[-5:] == [*PROFILE, "--", str(setting), "old"]
    folder = os.open(record.parent, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    command = [BIN / "afl-fuzz", *PROFILE, "-i", "in", "-o", "out", "--", setting, "new"]
    assert run(command, cwd=tmp_path, check=False).returncode == 1
    os.close(folder)
    assert record.read_text() == before


def test_converted_record_is_read_and_a_damaged_one_named(setting, tmp_path):
    crash = campaign(tmp_path, [setting, "word"], [b"\7"], *PROFILE) / FIRST
    record = tmp_path / "out/default/campaign_setup"
    text = record.read_bytes()
    record.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert seen(crash)["word"] == "word"
    for damaged, complaint in ((text[:-9], "cut short"), (b"", "names no format version")):
        record.write_bytes(damaged)
        assert complaint in afl_run(crash).stderr


@pytest.mark.parametrize("options", [[], PROFILE])
def test_shows_the_report_and_ends_like_the_target(program, tmp_path, options):
    env = {"REZZAN_OPTIONS": "allocator_may_return_null=0:max_allocation_size_mb=100:symbolize=0"}
    folder = campaign(tmp_path, [program, "@@"], [b"QB"], *options, env=env)
    done = afl_run(folder / FIRST)
    assert done.returncode == -signal.SIGABRT
    assert "ERROR: ReZZan: allocation-size-too-big" in done.stderr
    assert f"in main {FAULTY}/bugs.c:" in done.stderr


def test_hang_ends_at_the_campaigns_limit(program, tmp_path):
    folder = campaign(tmp_path, [program], [], timeout=300).with_name("hangs")
    fill(folder, [b"L"])
    done = afl_run(folder / FIRST)
    assert done.returncode == 124
    assert "still spins after 1 s\n    #0 spin " in done.stderr


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (["two\nlines 'quoted' $HOME", "@@"], []),
        ([], []),
        pytest.param([], ["-f", "fixed"], marks=needs_own_mounts),
    ],
)
def test_gdb_stops_at_the_crash(program, tmp_path, arguments, options):
    env = {"FIXED_INPUT": "fixed"} if options else {}
    folder = campaign(tmp_path, [program, *arguments], [b"W"], *options, env=env)
    shown = afl_run("--gdb", folder / FIRST, input="info program\n").stdout
    assert "\n15\tNOINLINE void write_past" in shown
    assert "stopped at signal SIGABRT" in shown.replace("with signal", "at signal")


def test_input_from_elsewhere(setting, tmp_path):
    campaign(tmp_path, [setting, "word"], [])
    (tmp_path / "mine").write_bytes(b"\7")
    assert "lies in no campaign's folder" in afl_run(tmp_path / "mine").stderr
    assert seen("-o", tmp_path / "out", tmp_path / "mine")["word"] == "word"
    assert seen(tmp_path / "mine", "--", setting, "--")["word"] == "--"
    assert "No such file" in afl_run(tmp_path / "absent").stderr
