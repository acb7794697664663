"""rezzan-triage on folders that the real engine made, with known crashes put into them."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import BIN, build, environment, needs_own_mounts, needs_user_namespace, run
from triage.folders import FAULTY, campaign, fill, wait_until

OVERFLOW = ("heap-buffer-overflow", "write_past")


def triage(*arguments, **options):
    return run([BIN / "rezzan-triage", *arguments], **options)


def result(out, *arguments, **options):
    return json.loads(triage("--json", out, *arguments, **options).stdout)


def bugs(out, *arguments, **options):
    found = result(out, *arguments, **options)["bugs"]
    return [(bug["kind"], bug["stack"][0]["function"] if bug["stack"] else None) for bug in found]


def test_groups_by_kind_and_stack_across_instances(program, tmp_path):
    campaign(tmp_path, [program, "@@"], [b"W long", b"C", b"F1", b"A"], name="one")
    second = campaign(tmp_path, [program], [b"Wlonger", b"W", b"S", b"F22"], name="two")
    assert sorted(bugs(tmp_path / "out")) == [
        ("ABRT", "fail_assertion"),
        ("heap-buffer-overflow", "copy_past"),
        ("heap-buffer-overflow", "fill_past"),
        OVERFLOW,
        ("heap-use-after-free", "read_freed"),
    ]
    first = result(tmp_path / "out")["bugs"][0]
    assert (first["count"], first["smallest_bytes"], first["access"]) == (3, 1, "WRITE 1")
    assert first["smallest_input"] == str(second / "id:000001,sig:06")
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in first["report"]
    assert result(second.parent)["crashes"] == 4

    shown = triage("out", cwd=tmp_path)
    header, row, *_, summary = shown.stdout.splitlines()
    assert header.startswith("KIND")
    assert row.split() == [
        *("heap-buffer-overflow", "WRITE", "1", "write_past", "bugs.c:15", "3", "1"),
        "out/two/crashes/id:000001,sig:06",
    ]
    assert summary == "5 bugs in 8 crashes."
    assert "8/8" in shown.stderr


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (["--input=@@"], []),
        (["two\nlines 'quoted' $HOME", "@@"], []),
        (["a file.bin"], ["-f", "a file.bin"]),
        (["@@"], ["-P", "profile"]),
    ],
)
def test_input_arrives_as_in_the_campaign(program, tmp_path, arguments, options):
    campaign(tmp_path, [program, *arguments], [b"W"], *options)
    assert bugs(tmp_path / "out") == [OVERFLOW]


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("contents", ["precious", None])
@needs_own_mounts
def test_file_that_the_target_opens_by_itself_is_left_alone(program, tmp_path, absolute, contents):
    fixed = tmp_path / "fixed"
    name = fixed if absolute else "fixed"
    campaign(tmp_path, [program], [b"D", b"F"], "-f", name, env={"FIXED_INPUT": str(name)})
    fixed.unlink(missing_ok=True)
    if contents:
        fixed.write_text(contents)
    before = tmp_path.stat().st_mtime_ns
    # The target removes its input. The copy lies below the same folder.
    found = bugs(tmp_path / "out", env={"TMPDIR": str(tmp_path / "in")})
    assert found == [OVERFLOW, ("heap-use-after-free", "read_freed")]
    assert (fixed.read_text() if fixed.exists() else None) == contents
    assert tmp_path.stat().st_mtime_ns == before


def heed_endings():
    """A suite that runs in the background or under nohup hands these down as ignored."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGHUP, signal.SIGINT])
@needs_own_mounts
def test_ended_triage_leaves_the_file_and_no_process(program, tmp_path, ending):
    campaign(tmp_path, [program], [b"Pneedle"], "-f", "fixed", env={"FIXED_INPUT": "fixed"})
    (tmp_path / "fixed").write_text("precious")
    (tmp_path / "pid").touch()
    triaging = subprocess.Popen(
        [BIN / "rezzan-triage", tmp_path / "out"],
        env=environment(TMPDIR=str(tmp_path / "in")),
        preexec_fn=heed_endings,  # noqa: PLW1509
    )
    daemon = Path("/proc", wait_until((tmp_path / "pid").read_text))
    assert (tmp_path / "fixed").read_text() == "precious"
    assert daemon.exists()
    triaging.send_signal(ending)
    triaging.wait(20)
    wait_until(lambda: not daemon.exists())
    assert (tmp_path / "fixed").read_text() == "precious"


@needs_user_namespace
def test_file_is_refused_where_no_namespace_can_be_made(program, tmp_path):
    campaign(tmp_path, [program], [b"W"], "-f", "fixed", env={"FIXED_INPUT": "fixed"})
    (tmp_path / "fixed").write_text("precious")
    # These limits belong to the new user namespace, and end with it.
    script = 'for n in user mnt; do echo 0 > /proc/sys/user/max_${n}_namespaces; done; exec "$@"'
    confined = ["unshare", "-Ur", "sh", "-c", script, "sh", BIN / "rezzan-triage", tmp_path / "out"]
    refused = run(confined, check=False)
    assert refused.returncode == 1 and "cannot be given a private file" in refused.stderr
    assert "1 bug in 1 crash" in run([*confined, "--", program, "@@"]).stdout
    assert (tmp_path / "fixed").read_text() == "precious"


def test_harness_that_ignores_the_file_in_its_command(tmp_path):
    harness = build(FAULTY / "loop.c", tmp_path / "loop", env={"AFL_USE_REZZAN": "1"})
    campaign(tmp_path, [harness, "@@"], [b"A"])
    assert bugs(tmp_path / "out") == [("ABRT", "main")]


def test_libfuzzer_harness_is_given_a_file(tmp_path):
    env = {"AFL_USE_REZZAN": "1"}
    harness = build(FAULTY / "harness.c", tmp_path / "harness", "-fsanitize=fuzzer", env=env)
    campaign(tmp_path, [harness], [b"W12345678"])
    assert bugs(tmp_path / "out") == [("heap-buffer-overflow", "LLVMFuzzerTestOneInput")]


def test_relative_target_is_found_from_elsewhere_or_can_be_replaced(program, tmp_path):
    shutil.copy(program, tmp_path / "target")
    campaign(tmp_path, ["./target", "@@"], [b"W", b"C"])
    expected = [OVERFLOW, ("heap-buffer-overflow", "copy_past")]
    assert bugs(tmp_path / "out", cwd="/") == expected

    (tmp_path / "target").unlink()
    refused = triage(tmp_path / "out", check=False)
    assert refused.returncode == 1
    assert "cannot find the target './target'" in refused.stderr

    with_asan = build(FAULTY / "bugs.c", tmp_path / "asan", "-O1", env={"AFL_USE_ASAN": "1"})
    assert bugs(tmp_path / "out", "--", with_asan, "@@") == expected


def test_odd_names_and_crashes_from_before_a_resume(program, tmp_path):
    folder = campaign(tmp_path, [program, "@@"], [b"Dx"])
    earlier = folder.with_name("crashes.2026-01-02-03:04:05")
    earlier.mkdir()
    odd = earlier / os.fsdecode(b"id:1,orig:$(false) '@@\n\x1b[2J\xff")
    odd.write_bytes(b"D")
    (bug,) = result(tmp_path / "out")["bugs"]
    assert (bug["count"], bug["smallest_input"]) == (2, str(odd))
    assert "'@@\\x0a\\x1b[2J\\xff\n" in triage(tmp_path / "out").stdout
    assert odd.exists(), "the target removes its input, so it must be given a copy"


def test_runs_without_a_report(program, tmp_path):
    env = {"AFL_CRASH_EXITCODE": "42"}
    campaign(tmp_path, [program, "@@"], [b"K", b"E", b"fine", b"H"], env=env)
    found = result(tmp_path / "out", "--timeout", "3", "--jobs", "1")
    assert [bug["kind"] for bug in found["bugs"]] == ["KILL", "exit-42"]
    reasons = [entry["reason"] for entry in found["not_reproduced"]]
    assert reasons == ["exited with status 0", "timed out"]


def test_users_options_cannot_hide_the_stack(program, tmp_path):
    campaign(tmp_path, [program, "@@"], [b"W"])
    assert bugs(tmp_path / "out", env={"REZZAN_OPTIONS": "symbolize=0"}) == [OVERFLOW]


@pytest.mark.parametrize("sanitizer", ["AFL_USE_REZZAN", "AFL_USE_ASAN"])
def test_merged_lines_are_told_apart_by_their_objects(tmp_path, sanitizer):
    merged = build(FAULTY / "merged.c", tmp_path / "merged", "-O0", env={sanitizer: "1"})
    campaign(tmp_path, [merged], [b"A", b"B", b"C", b"Cc", b"G", b"H", b"1", b"2"])
    found = result(tmp_path / "out")["bugs"]
    groups = sorted(b"".join(Path(path).read_bytes() for path in bug["inputs"]) for bug in found)
    assert groups == [b"12", b"A", b"B", b"CCc", b"G", b"H"]
    assert "merged.c:0 (block from main merged.c:" in triage(tmp_path / "out").stdout


def test_target_that_silences_standard_error(program, tmp_path):
    campaign(tmp_path, [program, "@@"], [b"QW", b"QF"])
    assert bugs(tmp_path / "out") == [OVERFLOW, ("heap-use-after-free", "read_freed")]


def test_build_without_a_sanitizer_has_stacks(tmp_path):
    plain = build(FAULTY / "bugs.c", tmp_path / "plain", "-O1", "-pthread")
    campaign(tmp_path, [plain], [b"A", b"N", b"T", b"R", b"Rr"])
    assert bugs(tmp_path / "out") == [
        ("stack-overflow", "recurse"),
        ("ABRT", "fail_assertion"),
        ("SEGV", "write_null"),
        ("SEGV", "write_null"),
    ]


def test_hangs_are_grouped_by_where_they_spin_or_wait(program, tmp_path):
    folder = campaign(tmp_path, [program, "@@"], [], timeout=300).with_name("hangs")
    fill(folder, [b"L", b"Ll", b"M", b"H", b"J", b"fine", b"W"])
    found = result(tmp_path / "out", "-j", "4")
    hangs = [(hang["kind"], hang["stack"][0]["function"], hang["count"]) for hang in found["hangs"]]
    assert sorted(hangs) == [
        ("spin", "spin", 1),
        ("spin", "spin", 2),
        ("wait", "main", 1),
        ("wait", "wait_for_ever", 1),
    ]
    assert [entry["reason"] for entry in found["hangs_not_reproduced"]] == ["exited with status 0"]
    assert [bug["kind"] for bug in found["bugs"]] == ["heap-buffer-overflow"]


def test_unconfirmed_inputs_are_listed_and_tried(program, tmp_path):
    folder = campaign(tmp_path, [program, "@@"], []).with_name("crashes_unconfirmed")
    fill(folder, [b"fine", b"W"])
    shown = triage(tmp_path / "out").stdout
    assert "1 bug in 1 crash." in shown
    assert f"{folder}/id:000000,sig:06: exited with status 0" in shown
    assert f"{folder}/id:000001,sig:06: crashed with heap-buffer-overflow" in shown


def test_minimized_input_keeps_its_bug(program, tmp_path):
    # Without the needle, this input has another bug.
    folder = campaign(tmp_path, [program, "@@"], [b"?" + b"hay " * 99 + b"needle" + b" hay" * 99])
    (bug,) = result(tmp_path / "out", "--minimize")["bugs"]
    assert Path(bug["minimized_input"]).read_bytes() == b"?needle"
    assert "in copy_past" in run([BIN / "afl-run", bug["minimized_input"]], check=False).stderr
    assert (folder / "id:000000,sig:06").stat().st_size == 799


def test_endless_output_fills_neither_disk_nor_memory(program, tmp_path):
    campaign(tmp_path, [program, "@@"], [b"Y"])
    limited = ["prlimit", "--fsize=1000000", "--data=200000000", BIN / "rezzan-triage"]
    assert "timed out" in run([*limited, "-t", "1", "-j", "1", tmp_path / "out"]).stdout


def test_program_whose_path_has_both_kinds_of_quote(program, tmp_path):
    odd = shutil.copy(program, tmp_path / 'it\'s "odd" (+0x1)')
    campaign(tmp_path, [odd, "@@"], [b"W"])
    assert bugs(tmp_path / "out") == [OVERFLOW]
    assert "in write_past" in run([odd], input="W", check=False, timeout=60).stderr


def test_campaign_without_crashes(program, tmp_path):
    campaign(tmp_path, [program], [])
    assert triage(tmp_path / "out").stdout == "The campaign has saved no crashes.\n"
    assert result(tmp_path / "out") == {
        "crashes": 0,
        **{key: [] for key in ("bugs", "not_reproduced", "unconfirmed")},
        **{key: [] for key in ("hangs", "hangs_not_reproduced")},
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "'absent' is not a folder"),
        (["."], "holds no campaign"),
        (["-j", "0", "."], "'0' is not a whole number above 0"),
    ],
)
def test_bad_arguments_are_named(tmp_path, arguments, message):
    done = triage(*arguments, cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert message in done.stderr
    assert "Traceback" not in done.stderr
