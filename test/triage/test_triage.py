"""rezzan-triage on folders that the real engine made, with known crashes put into them."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import BIN, build, run, write_seeds

FAULTY = Path(__file__).parent / "faulty"
OVERFLOW = ("heap-buffer-overflow", "write_past")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("a program") / "bugs"
    return build(FAULTY / "bugs.c", output, "-O1", env={"AFL_USE_REZZAN": "1"})


def campaign(work, command, crashes, *options, name="default", env=None):
    """Start and at once end a campaign in work/out, then give it these crashes."""
    write_seeds(work / "in", [b"x"])
    fuzz = [BIN / "afl-fuzz", "-E", "1", "-t", "5000", "-S", name, "-i", "in", "-o", "out"]
    run([*fuzz, *options, "--", *command], cwd=work, env=env)
    folder = work / "out" / name / "crashes"
    for found in folder.iterdir():
        found.unlink()
    for number, content in enumerate(crashes):
        (folder / f"id:{number:06},sig:06").write_bytes(content)
    (folder / "README.txt").write_text("Written by the engine, and no crash")
    return folder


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
        *("heap-buffer-overflow", "WRITE", "1", "write_past", "bugs.c:14", "3", "1"),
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


def test_file_that_the_target_opens_by_itself_is_put_back(program, tmp_path):
    env = {"AFL_TARGET_ENV": "FIXED_INPUT=fixed"}
    campaign(tmp_path, [program], [b"W", b"F"], "-f", "fixed", env=env)
    (tmp_path / "fixed").write_text("precious")
    assert bugs(tmp_path / "out") == [OVERFLOW, ("heap-use-after-free", "read_freed")]
    assert (tmp_path / "fixed").read_text() == "precious"
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out", "fixed"}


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


def test_campaign_without_crashes(program, tmp_path):
    campaign(tmp_path, [program], [])
    assert triage(tmp_path / "out").stdout == "The campaign has saved no crashes.\n"
    assert result(tmp_path / "out") == {"crashes": 0, "bugs": [], "not_reproduced": []}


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
