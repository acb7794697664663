"""Settings, errors, the guard, the dialogue, and sending an input to a real server."""

import select
import socket
import subprocess
import time

import pytest

from servers.peers import CRASH, DELIMITER, REPORT, SEED, real_socket, run_input
from support import BIN, environment, fuzz, run, write_seeds

PROFILE = ["-P", "profile"]


def refusal(work, command, options=PROFILE, **env):
    folders = ["-i", write_seeds(work / "in", [SEED]), "-o", work / "out"]
    fuzzer = [BIN / "afl-fuzz", *options, "-V", "5", *folders, "--", *command]
    done = run(fuzzer, env=env, check=False)
    assert done.returncode == 1
    assert "PROGRAM ABORT" not in done.stdout
    return done.stderr


@pytest.mark.parametrize(
    "value",
    [
        "80",
        "tcp:",
        "tcp:0",
        "tcp:65536",
        "tcp:-1",
        "udp:80 ",
        "tcp:localhost:80",
        "sctp:80",
        "unix:",
        "unix:" + "x" * 109,
    ],
)
def test_a_bad_socket_is_refused(tmp_path, value):
    errors = refusal(tmp_path, ["true"], AFL_PROFILE_SOCKET=value)
    assert f"bad value '{value}' for AFL_PROFILE_SOCKET" in errors


def test_settings_that_do_not_fit_together_are_refused(tmp_path):
    chosen = {"AFL_PROFILE_SOCKET": "tcp:80"}
    assert "needs -P profile" in refusal(tmp_path, ["true"], [], **chosen)
    assert "leave out @@" in refusal(tmp_path, ["true", "@@"], **chosen)
    assert "NO_VFS" in refusal(tmp_path, ["true"], AFL_PROFILE_NO_VFS="1", **chosen)
    assert "at most 256" in refusal(tmp_path, ["true"], AFL_PROFILE_DELIMITER="x" * 257, **chosen)
    assert "set AFL_PROFILE_SOCKET" in refusal(tmp_path, ["true"], AFL_PROFILE_DELIMITER="x")


@pytest.mark.parametrize("name", ["epoll_with_ticks", "client_reads_a_server"])
def test_an_unused_port_is_told_from_the_used_one(program, tmp_path, name):
    errors = refusal(tmp_path, [program(name), 8080], AFL_PROFILE_SOCKET="tcp:80")
    assert "never uses tcp:80," in errors
    assert "it uses tcp:8080\n" in errors


def test_a_server_that_hangs_up_at_once_is_refused(program, tmp_path):
    command = [program("helper_for_each_client"), 80, "rude"]
    assert "never reads from tcp:80," in refusal(tmp_path, command, AFL_PROFILE_SOCKET="tcp:80")


@pytest.mark.parametrize("name", ["epoll_with_ticks", "unix_socket_with_select"])
def test_a_listener_without_the_setting_is_told_of_it(program, tmp_path, name):
    taken, port = real_socket()
    taken.close()
    kind, place = ("unix", tmp_path / "s") if "unix" in name else ("tcp", port)
    assert f"set AFL_PROFILE_SOCKET={kind}:{place} " in refusal(tmp_path, [program(name), place])


def test_no_real_port_is_bound_or_reached_and_bails_are_kept(program, tmp_path):
    (taken, port), (stream, tcp), (datagram, udp) = (
        real_socket(),
        real_socket(),
        real_socket(socket.SOCK_DGRAM),
    )
    with taken, stream, datagram:
        command = [program("reaches_out"), port, tcp, udp]
        env = {"AFL_PROFILE_SOCKET": f"tcp:{port}"}
        campaign = fuzz(tmp_path, command, seeds=[SEED, b"X"], seconds=2, env=env)
        assert run([BIN / "afl-run", campaign.inputs("queue")[0]], check=False).returncode in (
            0,
            125,
        )
        assert select.select([taken, stream, datagram], [], [], 0)[0] == []
        run([*command, "once"])
        assert select.select([stream, datagram], [], [], 0)[0] == [stream, datagram]
    assert int(campaign.ours["runs_set_aside"]) > 0
    assert campaign.engine["saved_crashes"] == "0"
    kept = [path.read_bytes() for path in (campaign.folder / "bailed").iterdir()]
    assert b"X" in kept
    assert "cut short" in campaign.output
    assert "another program" in campaign.output


def test_the_dialogue_shows_both_sides_as_plain_text(program, tmp_path):
    data = b"H\x1b[2J\\\xff\r\nnext\n||||\0"
    command = [program("epoll_with_ticks"), 80]
    done = run_input(tmp_path, data, command, "tcp:80", AFL_PROFILE_DELIMITER="||")
    assert done.stdout.splitlines() == [
        r"-> H\x1b[2J\\\xff\r\n",
        r"   next\n",
        r"<- welcome\n",
        r"-> \x00",
        r"<- ok\n",
        "-> (closes)",
        "<- (closes)",
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("epoll_with_ticks", "tcp"),
        ("udp_with_packet_info", "udp"),
        ("unix_socket_with_select", "unix"),
    ],
)
def test_an_input_is_sent_to_a_real_server(program, tmp_path, name, kind):
    taken, port = real_socket(socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM)
    taken.close()
    place = tmp_path / "s" if kind == "unix" else port
    address = f"unix:{place}" if kind == "unix" else f"{kind}:127.0.0.1:{port}"
    (tmp_path / "input").write_bytes(CRASH.replace(DELIMITER, b"||"))
    send = [BIN / "afl-run", "--send", address, tmp_path / "input"]
    assert "afl-run: error: " in run(send, check=False).stderr
    env = environment(REZZAN_OPTIONS="symbolize=0")
    with subprocess.Popen([program(name), str(place)], stderr=subprocess.PIPE, env=env) as server:
        try:
            for _ in range(100):
                done = run(send, env={"AFL_PROFILE_DELIMITER": "||"}, check=False)
                if done.returncode == 0:
                    break
                time.sleep(0.1)
            assert "-> Hello\n" in done.stdout
            assert REPORT.encode() in server.communicate(timeout=30)[1]
        finally:
            server.kill()


def test_a_refusal_is_told_and_a_new_one_sets_the_run_aside(program, tmp_path):
    command = [program("daemon_lives_with_refusals"), 80, "smaps"]
    env = {"AFL_PROFILE_SOCKET": "tcp:80", "AFL_PROFILE_TIME": "0"}
    campaign = fuzz(tmp_path, command, seeds=[SEED], options=["-t", "5000"], env=env)
    assert "start-up gets an error from system call 59: runs another program" in campaign.output
    assert int(campaign.ours["runs_set_aside"]) > 0
    assert not campaign.inputs("crashes")
