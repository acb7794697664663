"""Campaigns on later releases of the engine's afl-fuzz."""

import pytest

from fuzz.engines import engine_folder
from fuzz.live import TARGETS, processes_in, segments_of, wait_until
from support import CLANG, run

pytestmark = pytest.mark.long

VERSIONS = {"trixie": "++4.21c", "sid": "++5."}


@pytest.fixture(params=VERSIONS)
def suite(request):
    return request.param


@pytest.fixture
def later(suite, start):
    """Like `start`, with a later engine."""

    def start_later(*arguments, env=None, **keywords):
        settings = {"AFL_REWIND_ENGINE": str(engine_folder(suite))} | (env or {})
        campaign = start(*arguments, env=settings, **keywords)
        campaign.wait_until(lambda: "afl_version" in campaign.engine)
        assert campaign.engine["afl_version"].startswith(VERSIONS[suite])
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


@pytest.mark.parametrize("name", ["parser", "harness"])
def test_rewinds_targets_with_the_engines_own_runtime(later, suite, tmp_path, name):
    """That release's compiler needs a later LLVM, so clang's own coverage stands in for it."""
    runtime = engine_folder(suite) / "root/usr/lib/afl"
    coverage = [
        "-w",
        "-DLEAK",
        "-D__AFL_LOOP=__afl_persistent_loop",
        "-fsanitize-coverage=trace-pc-guard",
    ]
    run([CLANG, "-c", *coverage, TARGETS / f"{name}.c", "-o", tmp_path / "target.o"])
    parts = [tmp_path / "target.o", runtime / "afl-compiler-rt.o", TARGETS / "later_runtime.c"]
    run(
        [
            CLANG,
            *parts,
            f"-Wl,--dynamic-list={runtime}/dynamic_list.txt",
            "-o",
            tmp_path / name,
        ]
    )
    settings = {"AFL_PERSISTENT": "1"} if name == "harness" else {}
    later([tmp_path / name], env=settings).rewind_and_stop()


def test_static_target_forks(later, target):
    later([target("parser", "-static"), "@@"]).wait_for(mode="fork").stop()


def test_resumes_after_a_kill(later, target, tmp_path):
    first = later([target("parser"), "@@"]).wait_for(mode="rewind")
    first.process.kill()
    first.process.wait()
    wait_until(lambda: not processes_in(tmp_path) and not segments_of(first.process.pid))
    second = later([target("parser"), "@@"], seeds="-", env={"AFL_TMPDIR": "."}).rewind_and_stop()
    assert all(path.read_bytes().startswith(b"CRASH") for path in second.inputs("crashes"))
