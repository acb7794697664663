"""Decisions that depend on time, through the scenarios of unit/."""

import re
from pathlib import Path

import pytest

from support import CLANG, ROOT, run

SOURCE = Path(__file__).parent / "unit/policy_test.c"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("policy") / "policy_test"
    flags = ["-D_GNU_SOURCE", "-Werror=unused-function", "-fsanitize=undefined", "-fsanitize-trap"]
    includes = [f"-I{ROOT}/include", f"-I{ROOT}/src"]
    run([CLANG, *flags, *includes, SOURCE, ROOT / "src/fuzz/policy.c", "-o", path])
    return path


@pytest.mark.parametrize("scenario", re.findall(r"SCENARIO\((\w+)\);", SOURCE.read_text()))
def test_policy(program, scenario):
    run([program, scenario])


def test_pacing_follows_the_faster_way_to_wait(tmp_path):
    sources = [SOURCE.with_name("pacing_test.c"), ROOT / "src/server/pacing.c"]
    run([CLANG, f"-I{ROOT}/src", f"-I{ROOT}/instrumentation", *sources, "-o", tmp_path / "test"])
    run([tmp_path / "test"])
