"""The engine's status screen in a real terminal, with our lines beside it."""

import pytest

from fuzz.live import wait_until
from support import BIN, ENGINE_SETTINGS, read_stats, run, write_seeds


@pytest.fixture
def tmux(tmp_path):
    def command(*words):
        return run(["tmux", "-u", "-f", "/dev/null", "-S", "socket", *words], cwd=tmp_path).stdout

    yield command
    command("kill-server")


def is_intact(box):
    """Whether every row starts and ends with a piece of the frame, and has none of our text."""
    frame = "lkxtumj┌┐│├┤└┘]"  # One row ends in the [cpu] gauge.
    return len(box) == 23 and all(
        row[0] in frame and row[-1] in frame and "Profile" not in row for row in box
    )


def test_mode_changes_leave_the_status_screen_intact(tmux, target, tmp_path):
    write_seeds(tmp_path / "in", [b"hello"])
    settings = [f"{name}={value}" for name, value in ENGINE_SETTINGS.items() if name != "AFL_NO_UI"]
    fuzz = [BIN / "afl-fuzz", "-P", "-t", 2000, "-i", "in", "-o", "out", target("parser")]
    environment = ["env", "-u", "AFL_NO_UI", "AFL_PROFILE_TIME=3", *settings]
    session = ["new-session", "-d", "-x", 80, "-y", 40, "-c", tmp_path, *environment, *fuzz]
    tmux("set-option", "-g", "remain-on-exit", "on", ";", *session)

    def screen():
        return tmux("capture-pane", "-p")

    def shows_rewinding():
        rows = screen().rstrip().split("\n")
        return rows[0].startswith("[*] Profile: mode rewind") and is_intact(rows[2:])

    wait_until(shows_rewinding, screen)
    tmux("send-keys", "C-c")
    wait_until(lambda: "Watchdog" in screen(), screen)
    assert "Testing aborted by user" in screen() and "Mode    : rewind" in screen()
    assert read_stats(tmp_path / "out/default/profile_stats")["mode"] == "rewind"


def test_target_is_detached_from_the_terminal(tmux, target, tmp_path):
    write_seeds(tmp_path / "in", [b"hello"])
    fuzz = [BIN / "afl-fuzz", "-P", "-t", 2000, "-i", "in", "-o", "out", target("detached")]
    tmux("new-session", "-d", "-c", tmp_path, "env", "AFL_PROFILE_TIME=0", *fuzz)

    def stats():
        return read_stats(tmp_path / "out/default/profile_stats")

    wait_until(lambda: int(stats().get("runs_rewound", 0)) > 100, stats)
    assert (stats()["crashes_unconfirmed"], stats()["audit_mismatches"]) == ("0", "0")
