"""Fixtures for the tests of afl-fuzz."""

import functools
import json
import sys

import pytest

from fuzz.live import TARGETS, LiveCampaign
from support import BIN, CLANG, build, run

FAKE_ENGINE = f"""#!{sys.executable} -IS
import json, os, sys
print(json.dumps(dict(argv=sys.argv[1:], env=dict(os.environ), pid=os.getpid())))
"""


@pytest.fixture(scope="session")
def target(tmp_path_factory):
    """Builds targets/NAME.c, once for each set of flags and settings."""

    @functools.cache
    def build_target(name, *flags, **settings):
        output = tmp_path_factory.mktemp("target") / name
        return build(TARGETS / f"{name}.c", output, *flags, env=settings)

    return build_target


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """Builds targets/NAME.c as a shared library without coverage."""

    def build_library(name):
        output = tmp_path_factory.mktemp("library") / f"lib{name}.so"
        run([CLANG, "-D_GNU_SOURCE", "-shared", "-fPIC", TARGETS / f"{name}.c", "-o", output])
        return output

    return build_library


@pytest.fixture
def start(tmp_path):
    """Starts campaigns in tmp_path, and ends those that the test leaves running."""
    campaigns = []

    def start_campaign(*arguments, **keywords):
        campaigns.append(LiveCampaign(tmp_path, *arguments, **keywords))
        return campaigns[-1]

    yield start_campaign
    for campaign in campaigns:
        campaign.process.kill()
        campaign.process.wait()


@pytest.fixture
def handed_over(tmp_path):
    """Runs one of our commands with a stand-in for the engine, and returns what that was given."""
    folder = tmp_path / "engine"
    folder.mkdir()

    def hand_over(command, *arguments, env=None):
        (folder / command).write_text(FAKE_ENGINE)
        (folder / command).chmod(0o755)
        settings = {"AFL_REWIND_ENGINE": str(folder)} | (env or {})
        return json.loads(run([BIN / command, *arguments], env=settings, cwd=tmp_path).stdout)

    return hand_over
