"""afl-coverage."""

import json
import re
from pathlib import Path

import pytest

from support import BIN, CLANG, CLANGXX, run
from triage.folders import fill

FAULTY = Path(__file__).parent / "faulty"
COVERAGE = ["-fprofile-instr-generate", "-fcoverage-mapping"]
CONTINUOUS = [*COVERAGE, "-mllvm", "-runtime-counter-relocation"]


def build(folder, flags):
    library, program = folder / "libletters.so", folder / "it's a program"
    run([CLANGXX, *flags, "-shared", "-fPIC", FAULTY / "letters.cc", "-o", library])
    run([CLANG, *flags, FAULTY / "letters.c", library, "-o", program])
    return program


@pytest.fixture
def out(tmp_path):
    for name, queue in (("main", [b"a", b"C", b"H"]), ("s1", [b"a", b"b"])):
        (tmp_path / "out" / name).mkdir(parents=True)
        (tmp_path / "out" / name / "cmdline").write_text("./gone\n@@\n")
        fill(tmp_path / "out" / name / "queue", queue)
    return tmp_path / "out"


def coverage(out, program, *options, **keywords):
    return run([BIN / "afl-coverage", "-t", "2", *options, out, "--", program, "@@"], **keywords)


def line_counts(lcov):
    text = Path(lcov).read_text().partition("letters.c\n")[2].partition("end_of_record")[0]
    return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)}


@pytest.mark.parametrize("flags", [COVERAGE, CONTINUOUS], ids=["plain", "continuous"])
def test_counts_each_distinct_input_of_all_queues(out, tmp_path, flags):
    done = coverage(out, build(tmp_path, flags), "--json")
    found = json.loads(done.stdout)
    assert (found["inputs"], found["crashed"], found["hung"]) == (4, 1, 1)
    counts, lost = line_counts(found["lcov"]), flags == COVERAGE
    assert [counts[line] for line in (18, 20, 22, 24, 26)] == [1, 1, 1 - lost, 1 - lost, 0]
    assert ("-runtime-counter-relocation" in done.stderr) == lost
    assert [function["name"] for function in found["unreached"]] == [
        "never_called",
        "unused(double)",
    ]
    assert [Path(file["file"]).name for file in found["files"]] == ["letters.c", "letters.cc"]
    assert found["lines"]["total"] == len(counts) + 5
    assert found["lines"]["covered"] == sum(map(bool, counts.values())) + 4


def test_tables_and_html_replace_only_an_earlier_report(out, tmp_path):
    (out / "main/queue/id:000002,sig:06").unlink()
    program = build(tmp_path, CONTINUOUS)
    for _ in range(2):
        shown = coverage(out, program).stdout
    assert re.search(r"^letters\.c +2 +1 +50\.00%", shown, re.M)
    assert re.search(r"^5 +letters\.c:9 +never_called$", shown, re.M)
    assert line_counts(out / "main/coverage/coverage.lcov")[18] == 1
    (page,) = (out / "main/coverage/html").rglob("letters.c.html")
    assert "&lt;script&gt;one" in page.read_text()

    (tmp_path / "html").mkdir()
    refused = coverage(out, program, "-o", tmp_path, check=False)
    assert "no part of an earlier report" in refused.stderr and (tmp_path / "html").exists()


def test_build_without_coverage_gets_the_flags(out):
    done = coverage(out, "cat", check=False)
    assert done.returncode == 1 and " ".join(CONTINUOUS) in done.stderr
