"""The aids of the installed engine, each with ReZZan and -P profile."""

from contextlib import suppress
from pathlib import Path

import pytest

from fuzz.live import TARGETS, processes_in, wait_until
from support import build, engine_release

LTO = {"compiler": "afl-clang-lto"}
HARNESS = ["-DHARNESS", "-DTEXT_LOCK", "-fsanitize=fuzzer"]
SYS_FUTEX = 202
WAIT_WHILE_DONE = ["0x0", "0x2"]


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


def test_libfuzzer_style_harness_that_leaks_is_rewound(start, locked):
    opens_the_lock(start([locked(*HARNESS, "-DLEAK", **LTO)]), b"unlocked")


def test_libfuzzer_style_harness_in_whichever_mode_is_faster(start, locked):
    campaign = start([locked(*HARNESS, **LTO)])
    campaign.wait_until(lambda: campaign.ours.get("mode_code") in ("profiled", "loop-faster"))
    campaign.wait_until(lambda: campaign.inputs("crashes"), seconds=300)
    assert campaign.stop().engine["stability"] == "100.00%"
    assert (campaign.ours["audit_mismatches"], campaign.ours["crashes_unconfirmed"]) == ("0", "0")
    assert all(path.read_bytes().startswith(b"unlocked") for path in campaign.inputs("crashes"))


def test_map_enlarged_by_ijon(start, locked):
    if engine_release() < (4, 34):
        pytest.skip("IJON came with AFL++ 4.34c")
    campaign = start([locked("-DSTATE_LOCK", AFL_LLVM_IJON="1")])
    opens_the_lock(campaign, b"lock")
    assert int(campaign.engine["total_edges"]) > 65536


def sleeps_on_a_futex(campaign_folder):
    """Whether some harness there waits for its turn, and has not stopped itself."""
    for pid in processes_in(campaign_folder):
        with suppress(OSError):
            call = Path(f"/proc/{pid}/syscall").read_text().split()
            is_harness = Path(f"/proc/{pid}/comm").read_text() == "moody\n"
            if is_harness and call[:1] == [str(SYS_FUTEX)] and call[2:4] == WAIT_WHILE_DONE:
                return True
    return False


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["served", "relayed"])
def test_kept_loop_takes_turns_by_futex(start, target, tmp_path, flags):
    if engine_release() < (5, 2):
        pytest.skip("the hand-off came with AFL++ 5")
    (tmp_path / "words").write_text('"CRASH"\n"HANG"\n"EXIT"\n')
    campaign = start([target("moody", *flags)], "-x", "words", env={"AFL_PROFILE_TIME": "4"})
    if not flags:
        campaign.wait_for(mode="fork", stock_loop="1")
    campaign.wait_until(lambda: sleeps_on_a_futex(tmp_path))
    (tmp_path / "moods").touch()
    campaign.wait_until(lambda: campaign.inputs("crashes") and campaign.inputs("hangs"), 300)
    campaign.stop()
    assert all(path.read_bytes().startswith(b"CRASH") for path in campaign.inputs("crashes"))
    assert any(path.read_bytes().startswith(b"HANG") for path in campaign.inputs("hangs"))
    wait_until(lambda: not processes_in(tmp_path))
