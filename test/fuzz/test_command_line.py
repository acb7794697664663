"""How afl-fuzz reads its arguments and variables, and what it hands to the engine."""

import shlex
import subprocess

import pytest

from support import BIN, environment, run

OUR_VARIABLES = {
    "AFL_USE_REZZAN": "1",
    "AFL_PROFILE_TIME": "2",
    "AFL_PROFILE_STABILITY": "90",
    "AFL_PROFILE_NO_VFS": "1",
}


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-P profile -i in -o out -- t", "-i in -o out -- t"),
        ("-i in -o out -Pprofile t", "-i in -o out t"),
        ("-DP profile -i in -o out t", "-D -i in -o out t"),
        ("-DZPprofile -iin -oout t", "-DZ -iin -oout t"),
        ("-P -i in -o out t", "-i in -o out t"),
        ("-i in -o out -P -- t", "-i in -o out -- t"),
        ("-i in -o out -P ./t @@", "-i in -o out ./t @@"),
        ("-i - -o out -DP t -P profile", "-i - -o out -D t -P profile"),
        ("-P explore -P profile -i in -o out t", "-P explore -i in -o out t"),
        ("-L -1 -c - -P profile -i in -o out t -Q", "-L -1 -c - -i in -o out t -Q"),
        ("-L -P profile -i in -o out t", "-L -i in -o out t"),
        ("-T -Q -P profile -i in -o out t", "-T -Q -i in -o out t"),
    ],
)
def test_profile_option_is_found_and_removed(handed_over, given, passed):
    engine = handed_over("afl-fuzz", *shlex.split(given))
    assert engine["argv"] == shlex.split(passed)
    assert "libserver.so" in engine["env"]["LD_PRELOAD"]


@pytest.mark.parametrize(
    "given",
    [
        "-i in -o out -- t -P profile",
        "-i in -o out t -P profile",
        "-T -P -i in -o out t",
        "--P -i in -o out t",
        "-T-Pprofile -i in -o out t",
        "-P exploit -i in -o out t",
        "-P 600 -i in -o out t",
        "-Q -i in -o 'a b' -- t '' '$x'",
    ],
)
def test_other_command_lines_reach_the_engine_unchanged(handed_over, given):
    engine = handed_over("afl-fuzz", *shlex.split(given), env=OUR_VARIABLES)
    assert engine["argv"] == shlex.split(given)
    assert not {"AFL_PRELOAD", "LD_PRELOAD", *OUR_VARIABLES} & engine["env"].keys()


@pytest.mark.parametrize("mode", ["-Q", "-O", "-U", "-X", "-Y", "-W", "-A", "-n", "-Dn", "-wsan"])
def test_modes_without_our_fork_server_are_refused(tmp_path, mode):
    done = run([BIN / "afl-fuzz", mode, "-P", "-i", "in", "-o", tmp_path / "out", "t"], check=False)
    assert done.returncode == 1
    assert f"-P profile cannot be used with -{mode.lstrip('-D')[0]}: " in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("given", ["-P profil -i a -o b t", "-i a -o b -P profil -- t", "-Pprofil"])
def test_misspelt_value_is_refused(given):
    done = run([BIN / "afl-fuzz", *given.split()], check=False)
    assert done.returncode == 1
    assert "bad value 'profil' for -P: use profile" in done.stderr


@pytest.mark.parametrize(
    ("variable", "value", "accepted"),
    [
        ("AFL_PROFILE_TIME", "-1", "seconds"),
        ("AFL_PROFILE_STABILITY", "101", "0 to 100"),
        ("AFL_PROFILE_NO_VFS", "yes", "1 (on) or 0 (off)"),
    ],
)
def test_bad_setting_is_refused(variable, value, accepted):
    done = run([BIN / "afl-fuzz", "-P", "-i", "in"], env={variable: value}, check=False)
    assert done.returncode == 1
    assert variable in done.stderr and accepted in done.stderr


@pytest.mark.parametrize("arguments", [["-h"], ["-hh"], []])
def test_help_shows_our_options_after_the_engines(arguments):
    ours = run([BIN / "afl-fuzz", *arguments], check=False)
    engine = run(["/usr/bin/afl-fuzz", *arguments], check=False)
    assert ours.returncode == engine.returncode
    assert ours.stdout.startswith(engine.stdout)
    added = ours.stdout.removeprefix(engine.stdout)
    assert all(name in added for name in ["-P profile", *OUR_VARIABLES])


@pytest.mark.parametrize("options", [[], ["-P", "profile"]])
def test_engine_keeps_our_pid_signals_and_exit_status(tmp_path, options):
    engine = tmp_path / "afl-fuzz"
    engine.write_text("#!/bin/sh\necho $$; grep -E '^Sig(Blk|Ign)' /proc/self/status; exit 7\n")
    engine.chmod(0o755)
    ours = subprocess.Popen(
        [BIN / "afl-fuzz", *options, "-i", "in", "-o", tmp_path / "out", "t"],
        env=environment(AFL_REWIND_ENGINE=str(tmp_path)),
        stdout=subprocess.PIPE,
        text=True,
    )
    pid, *signals = ours.communicate(timeout=60)[0].splitlines()
    assert (int(pid), ours.returncode) == (ours.pid, 7)
    assert signals == run([engine], check=False).stdout.splitlines()[1:]
