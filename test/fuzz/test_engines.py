"""The aids of the installed engine, each with ReZZan and -P profile."""

import re

import pytest

from fuzz.live import TARGETS
from support import BIN, build, run

LTO = {"compiler": "afl-clang-lto"}


def engine_release():
    banner = run([BIN / "afl-fuzz", "-h"], check=False).stdout
    return tuple(map(int, re.search(r"\+\+(\d+)\.(\d+)", banner).groups()))


@pytest.fixture
def locked(tmp_path):
    def build_locked(*flags, name="locked", compiler=None, **settings):
        source, env = TARGETS / "faulty/locked.c", {"AFL_USE_REZZAN": "1"} | settings
        return build(source, tmp_path / name, *flags, env=env, compiler=compiler)

    return build_locked


def opens_the_lock(campaign, key):
    campaign.wait_until(lambda: campaign.inputs("crashes"), seconds=300)
    campaign.rewind_and_stop()
    assert all(path.read_bytes().startswith(key) for path in campaign.inputs("crashes"))
    assert "Mistyped" not in campaign.output


def test_lto_passes_on_its_dictionary(start, locked):
    opens_the_lock(start([locked("-DTEXT_LOCK", **LTO)]), b"unlocked")


@pytest.mark.parametrize("mode", [{}, LTO], ids=["pcguard", "lto"])
def test_cmplog_in_the_same_binary(start, locked, mode):
    program = locked(AFL_LLVM_CMPLOG="1", **mode)
    opens_the_lock(start([program], "-c", "0", env={"AFL_NO_AUTODICT": "1"}), b"lock")


def test_cmplog_in_a_binary_of_its_own(start, locked):
    if engine_release() == (4, 4):
        pytest.skip("Debian's 4.04c starts the main target in place of the -c binary")
    logger = locked("-DTEXT_LOCK", name="logger", AFL_LLVM_CMPLOG="1")
    opens_the_lock(start([locked("-DTEXT_LOCK")], "-c", logger), b"unlocked")


def test_laf_intel(start, locked):
    opens_the_lock(start([locked(AFL_LLVM_LAF_ALL="1")]), b"lock")


def test_libfuzzer_style_harness(start, locked):
    program = locked("-DHARNESS", "-DTEXT_LOCK", "-fsanitize=fuzzer", **LTO)
    opens_the_lock(start([program]), b"unlocked")


def test_map_enlarged_by_ijon(start, locked):
    if engine_release() < (4, 34):
        pytest.skip("IJON came with AFL++ 4.34c")
    campaign = start([locked("-DSTATE_LOCK", AFL_LLVM_IJON="1")])
    opens_the_lock(campaign, b"lock")
    assert int(campaign.engine["total_edges"]) > 65536
