"""Campaigns on later releases of the engine's afl-fuzz, with targets built by the installed one."""

import pytest

from fuzz.engines import engine_folder
from fuzz.live import processes_in, segments_of, wait_until

pytestmark = pytest.mark.long

VERSIONS = {"trixie": "++4.21c", "sid": "++5."}


@pytest.fixture(params=VERSIONS)
def later(request, start):
    """Like `start`, with a later engine."""

    def start_later(*arguments, env=None, **keywords):
        settings = {"AFL_REWIND_ENGINE": str(engine_folder(request.param))} | (env or {})
        campaign = start(*arguments, env=settings, **keywords)
        campaign.wait_until(lambda: "afl_version" in campaign.engine)
        assert campaign.engine["afl_version"].startswith(VERSIONS[request.param])
        return campaign

    return start_later


@pytest.mark.parametrize(
    ("options", "arguments", "env"),
    [
        ([], [], {}),
        (["-P", "exploit"], ["@@"], {}),
        (["-f", "input"], ["input"], {}),
        (["-e", "txt"], ["@@"], {"AFL_TMPDIR": "."}),
    ],
)
def test_rewinds_and_finds_only_the_real_crash(later, target, tmp_path, options, arguments, env):
    (tmp_path / "words").write_text('word="CRASH"\n')
    program = target("parser", AFL_USE_REZZAN="1")
    campaign = later([program, *arguments], "-x", "words", *options, env=env)
    campaign.wait_for(audits=1).wait_until(lambda: campaign.inputs("crashes"))
    campaign.rewind_and_stop()
    assert all(path.read_bytes().startswith(b"CRASH") for path in campaign.inputs("crashes"))
    assert "Profile summary" in campaign.output
    assert "Mistyped" not in campaign.output and "LD_PRELOAD is set" not in campaign.output


def test_rewinds_a_persistent_harness(later, target):
    later([target("harness", "-DLEAK")]).rewind_and_stop()


def test_static_target_forks(later, target):
    later([target("parser", "-static"), "@@"]).wait_for(mode="fork").stop()


def test_resumes_after_a_kill(later, target, tmp_path):
    first = later([target("parser"), "@@"]).wait_for(mode="rewind")
    first.process.kill()
    first.process.wait()
    wait_until(lambda: not processes_in(tmp_path) and not segments_of(first.process.pid))
    second = later([target("parser"), "@@"], seeds="-", env={"AFL_TMPDIR": "."}).rewind_and_stop()
    assert all(path.read_bytes().startswith(b"CRASH") for path in second.inputs("crashes"))
