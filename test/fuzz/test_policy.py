"""The supervisor's decisions, through the scenarios of unit/policy_test.c."""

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
