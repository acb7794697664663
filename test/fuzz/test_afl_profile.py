"""afl-profile."""

import json
import re

import pytest

from support import BIN, ROOT, run

PROFILE = """afl-rewind profile version 1

[facts]
runs_observed          10

[a section of a later release]
anything

[files]
# kind        bytes  path
cached           12  /a b/new\\x0aline\\x1b[2J\\x5cx41
"""
STATS = """mode                    : rewind
mode_reason             : done
reprofiles              : 0
runs_profiling          : 10
runs_rewound            : 1234
runs_forked             : 0
rewound_share           : 100.00%
execs_per_sec_profiling : 10.00
execs_per_sec_after     : 617.00
audits                  : 2
audit_mismatches        : 0
"""


def explain(*arguments):
    return run([BIN / "afl-profile", *arguments]).stdout


def write_instance(folder, profile=PROFILE, stats=STATS):
    folder.mkdir(parents=True)
    (folder / "profile_stats").write_text(stats)
    (folder / "profile").write_text(profile)


def test_explains_a_live_and_a_finished_campaign(start, target, tmp_path):
    (tmp_path / "settings").write_text("quiet")
    campaign = start([target("configured")], env={"AFL_PROFILE_TIME": "1"})
    campaign.wait_for(mode="rewind", runs_forked=1, runs_rewound=1)
    assert "default (running)" in explain(tmp_path / "out")
    campaign.stop()

    text = explain(tmp_path / "out")
    assert "default (finished)" in text and "libc.so.6" in text
    assert "afl-fuzz -P profile " in text
    assert "without helper programs" in text

    (instance,) = json.loads(explain("--json", campaign.folder))["instances"]
    assert (instance["mode"], instance["running"], instance["stability"]) == ("rewind", False, 100)
    assert instance["stats"]["runs_rewound"] == int(campaign.ours["runs_rewound"])
    assert {"kind": "cached", "bytes": 5, "path": f"{tmp_path}/settings"} in instance["files"]
    assert {"kind": "missing", "bytes": 0, "path": f"{tmp_path}/settings.local"} in instance[
        "files"
    ]
    assert "clone" in [bail["syscall"] for bail in instance["bails"]]
    assert [event["mode"] for event in instance["history"]] == ["profiling", "rewind"]


def test_lists_many_instances(tmp_path):
    write_instance(tmp_path / "main")
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/fuzzer_stats").write_text("stability : 97.50%\n")
    _, main, plain, *_ = explain(tmp_path).splitlines()
    assert main.split()[:3] == ["main", "finished", "rewind"]
    assert plain.split() == ["plain", "finished", "stock", "-", "-", "97.50%"]


def test_odd_paths_are_escaped_in_text_and_exact_in_json(tmp_path):
    write_instance(tmp_path / "default")
    assert r"/a b/new\x0aline\x1b[2J\x41" in explain(tmp_path)
    (instance,) = json.loads(explain("--json", tmp_path))["instances"]
    assert instance["files"][0]["path"] == "/a b/new\nline\x1b[2J\\x41"


@pytest.mark.parametrize(
    ("profile", "complaint"),
    [
        ("", "is not a profile"),
        ("afl-rewind profile version 2\n", "has format version 2"),
        (PROFILE + "cached many /x\n", "line 12: bad row in [files]"),
        (PROFILE + "[scenes]\n1 call -\n", "line 13: bad row in [scenes]"),
    ],
)
def test_damaged_profile_is_named_and_the_rest_shown(tmp_path, profile, complaint):
    write_instance(tmp_path / "bad", profile)
    write_instance(tmp_path / "good")
    done = run([BIN / "afl-profile", tmp_path], check=False)
    assert done.returncode == 1
    assert complaint in done.stderr and "Traceback" not in done.stderr
    assert "/a b/new" in done.stdout


def test_files_saved_on_windows_read_the_same(tmp_path):
    write_instance(tmp_path / "unix/default")
    converted = ("\ufeff" + text.replace("\n", "\r\n") for text in (PROFILE, STATS))
    write_instance(tmp_path / "windows/default", *converted)
    assert "1,234 rewound" in explain(tmp_path / "unix")
    assert explain(tmp_path / "windows") == explain(tmp_path / "unix")


@pytest.mark.parametrize(
    ("stats", "complaint"),
    [
        ("", "it is empty"),
        ("\0" * 99, "no line has the form"),
        (STATS[: STATS.index("234")], "no line for runs_forked"),
        (STATS.replace("1234", "x"), "runs_rewound is 'x'"),
    ],
)
def test_damaged_statistics_are_named(tmp_path, stats, complaint):
    write_instance(tmp_path / "default", stats=stats)
    done = run([BIN / "afl-profile", tmp_path], check=False)
    assert done.returncode == 1 and complaint in done.stderr
    assert "Mode      unknown" in done.stdout and "rewound" not in done.stdout


def advice_for(tmp_path, sections):
    write_instance(tmp_path / "default", PROFILE + sections)
    (instance,) = json.loads(explain("--json", tmp_path))["instances"]
    return [bail["advice"] for bail in instance["bails"]]


def test_every_code_has_advice_of_its_own_whatever_the_wording(tmp_path):
    codes = re.findall(r'CODE\(\w+, "(.*?)"', (ROOT / "include/reasons.h").read_text())
    rows = "".join(f"{row} {code} -\n" for row, code in enumerate(codes, 1))
    bails = "1 mmap comes close to its memory limit\n" * len(codes)
    advice = dict(
        zip(codes, advice_for(tmp_path, f"[bails]\n{bails}[scenes]\n{rows}"), strict=True)
    )
    assert len(set(advice.values())) == len(codes) > 10
    assert "-m" in advice["memory-limit"] and "one thread" in advice["thread"]


def test_profile_without_scenes_or_times_opens_whole(tmp_path):
    write_instance(tmp_path / "default", PROFILE + "[bails]\n9 connect a peer\n")
    text = explain(tmp_path)
    assert "100.00% of runs are rewound, at 617 execs/s." in text
    assert "9 times, connect: a peer" in text
    assert "Warning" not in text and "Snapshot" not in text


def test_campaign_that_never_started_is_not_told_to_add_the_option(start, target, tmp_path):
    (tmp_path / "none").mkdir()
    assert start([target("configured")], seeds="none").process.wait(60) != 0
    text = explain(tmp_path / "out")
    assert "has not got past its dry run" in text and "Add -P" not in text


def test_folder_without_a_campaign(tmp_path):
    done = run([BIN / "afl-profile", tmp_path], check=False)
    assert done.returncode == 1 and "holds no campaign" in done.stderr
