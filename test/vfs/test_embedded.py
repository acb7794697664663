"""The VFS by itself, linked into small C programs."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import BUILD, CLANG, ROOT, run

SOURCES = Path(__file__).parent / "embedded"
VFS = BUILD / "obj/utils/vfs.o"
MIXES = ("files", "names", "events", "local", "loopback")
SCENARIO_FILES = sorted(SOURCES.glob("*scenarios.c"))
SCENARIOS = [
    name for file in SCENARIO_FILES for name in re.findall(r"\nSCENARIO\((\w+)\)", file.read_text())
]
NO_NAMESPACE = 77
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


@pytest.fixture(scope="module")
def programs():
    """A folder that any user may enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        steps = sorted(SOURCES.glob("*_steps.c"))
        sources = {
            "scenarios": [SOURCES / "scenario.c", *SCENARIO_FILES],
            "differential": [SOURCES / "differential.c", SOURCES / "lockstep.c", *steps],
            "ports": [SOURCES / "ports.c", SOURCES / "lockstep.c"],
        }
        for program, parts in sources.items():
            run(
                [CLANG, "-O1", "-rdynamic", "-o", folder / program]
                + [f"-I{ROOT / include}" for include in ("include", "instrumentation", "utils")]
                + [SOURCES / "host.c", *parts]
                + [VFS, BUILD / "obj/instrumentation/base/text.c.o"]
            )
            (folder / program).chmod(0o755)
        yield folder


def compare_with_kernel(programs, mix, rounds, *options, parent=None, **identity):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        if identity:
            os.chown(folder, identity["user"], identity["group"])
        command = [programs / "differential", mix, 1, rounds, *options]
        report = run(command, cwd=folder, timeout=1200, **identity).stdout
    count = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)\n", report)}
    # Bailing is always exact, and failing calls change nothing, so neither may dominate.
    assert count["bails"] < count["calls"] / 300, report
    assert count["successes"] > count["calls"] / 3, report
    assert count["calls"] > 80 * rounds, report


@pytest.mark.parametrize("mix", MIXES)
def test_random_calls_match_the_kernel(programs, mix):
    compare_with_kernel(programs, mix, 400)


@pytest.mark.parametrize("mix", MIXES)
def test_a_random_start_up_is_restored(programs, mix):
    compare_with_kernel(programs, mix, 150, "start-up")


@pytest.mark.parametrize("mix", ["files", "names"])
def test_random_calls_match_tmpfs(programs, mix):
    compare_with_kernel(programs, mix, 400, parent="/dev/shm")


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
@pytest.mark.parametrize("mix", ["files", "names", "local"])
def test_random_calls_match_the_kernel_for_an_ordinary_user(programs, mix):
    compare_with_kernel(programs, mix, 400, **NOBODY)


@pytest.mark.long
@pytest.mark.parametrize("mix", MIXES)
def test_many_random_calls_match_the_kernel(programs, mix):
    compare_with_kernel(programs, mix, 20000)
    compare_with_kernel(programs, mix, 5000, "start-up")


def test_an_isolated_network_matches_an_empty_namespace(programs, tmp_path):
    command = [programs / "ports", "600"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if done.returncode == NO_NAMESPACE:
        pytest.skip("this system gives no network namespace")
    assert done.returncode == 0, done.stdout
    assert "bails: 0\n" in done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(programs, tmp_path, scenario):
    run([programs / "scenarios", scenario], cwd=tmp_path)


def test_it_needs_nothing_but_its_host():
    def symbols(*options):
        return subprocess.check_output(["nm", "-j", *options, VFS], text=True).split()

    allowed = r"host_\w+|__afl_rewind_(text_|check_)\w+|mem(cpy|set|move|cmp)|_GLOBAL_OFFSET_TABLE_"
    assert [name for name in symbols("--undefined-only") if not re.fullmatch(allowed, name)] == []
    exported = symbols("--defined-only", "--extern-only")
    assert "vfs_call" in exported
    assert all(name.startswith("vfs_") for name in exported)
