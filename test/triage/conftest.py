"""Fixtures for the commands that work after a campaign."""

import pytest

from support import build
from triage.folders import FAULTY


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("a program") / "bugs"
    return build(FAULTY / "bugs.c", output, "-O1", "-pthread", env={"AFL_USE_REZZAN": "1"})
