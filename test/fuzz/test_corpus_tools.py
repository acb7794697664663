"""afl-showmap, afl-cmin and afl-tmin under -P profile."""

import random
import shutil

import pytest

from support import BIN, BUILD, run, write_seeds

INPUTS = [b"<" * (n % 7) + b"z" * (n % 5) + b"a" * n for n in range(1, 61)]
ROUTES = {"file": ([], ["@@"]), "stdin": ([], []), "fixed": (["-f", "fixed"], ["fixed"])}


def contents(path):
    return {p.name: p.read_bytes() for p in path.iterdir()} if path.is_dir() else path.read_bytes()


@pytest.fixture
def both(target, tmp_path):
    """Runs a tool without and with -P profile. Returns its result, and the real runs of each."""
    program = target("counted", AFL_USE_REZZAN="1")
    write_seeds(tmp_path / "in", INPUTS)

    def run_both(
        tool, *options, arguments=("@@",), profile=("-P", "profile"), commands=BIN, program=program
    ):
        results, runs = [], []
        for name, folder, ours in (("stock", BIN, []), ("ours", commands, profile)):
            (tmp_path / "runs").write_text("")
            command = [folder / tool, "-t", "2000", *ours, *options, "-o", name, "--", program]
            env = {"AFL_ALLOW_TMP": "1"}
            done = run([*command, *arguments], cwd=tmp_path, env=env, check=False)
            results.append((done.returncode, contents(tmp_path / name)))
            runs.append((tmp_path / "runs").stat().st_size)
        assert results[0] == results[1], done.stderr
        assert not list(tmp_path.glob(".afl*"))
        return results[0][1], runs, done.stderr

    return run_both


@pytest.mark.parametrize("arguments", [["@@"], []], ids=["file", "stdin"])
def test_showmap(both, arguments):
    maps, (stock, ours), errors = both("afl-showmap", "-i", "in", arguments=arguments)
    assert len(set(maps.values())) > 20 and "warning" not in errors
    assert stock == len(INPUTS) and ours < stock / 4


def test_showmap_with_a_crash_a_hang_and_a_bail(both, tmp_path):
    write_seeds(tmp_path / "odd", [b"crash", b"a", b"&", b"crash", b"!", b"b"])
    maps, _, _ = both("afl-showmap", "-i", "odd", profile=["-qP"])
    assert len(maps) == 6


@pytest.mark.parametrize("route", ROUTES)
def test_cmin(both, route):
    options, arguments = ROUTES[route]
    kept, (stock, ours), _ = both("afl-cmin", "-i", "in", *options, arguments=arguments)
    assert 1 < len(kept) < len(INPUTS) and ours < stock / 4


@pytest.mark.parametrize("options", [[], ["-e"], ["-A"], ["-C"]], ids=str)
def test_cmin_on_a_queue_with_ties_markers_and_crashes(both, tmp_path, options):
    chance = random.Random(1)
    inputs = [bytes(chance.choices(b"<za", k=chance.randrange(1, 12))) for _ in range(80)]
    queue = tmp_path / "queue"
    (queue / ".state/redundant_edges").mkdir(parents=True)
    (queue / "more").mkdir()
    for number, data in enumerate([*inputs, b"crash", b"<crash", b"zzz"]):
        name = f"id:{number:06},{chance.choice('aB_')}"
        (queue / name).write_bytes(data)
        if number % 9 == 8:
            (queue / ".state/redundant_edges" / name).touch()
    (queue / "more/z").write_bytes(b"z" * 40)
    kept, _, _ = both("afl-cmin", "-i", "queue", *options)
    assert kept and (options != ["-C"] or all(b"crash" in data for data in kept.values()))


def test_cmin_takes_names_as_text(target, tmp_path):
    names = ["a b", "$(touch x)", "q\"'", "*;`id`"]
    (tmp_path / "in put").mkdir()
    for name, data in zip(names, [b"<", b"z", b"a" * 4, b"<" * 8], strict=True):
        (tmp_path / "in put" / name).write_bytes(data)
    command = [
        BIN / "afl-cmin",
        "-P",
        "-i",
        "in put",
        "-o",
        "out put",
        "--",
        target("counted"),
        "@@",
    ]
    run(command, cwd=tmp_path)
    assert contents(tmp_path / "out put") == contents(tmp_path / "in put")


def test_cmin_leaves_a_used_folder_alone(target, tmp_path):
    write_seeds(tmp_path / "in", INPUTS)
    write_seeds(tmp_path / "out", [b"mine"])
    command = [BIN / "afl-cmin", "-P", "-i", "in", "-o", "out", "--", target("counted"), "@@"]
    done = run(command, cwd=tmp_path, env={"AFL_ALLOW_TMP": "1"}, check=False)
    assert done.returncode != 0 and contents(tmp_path / "out") == {"0": b"mine"}


def test_cmin_from_a_folder_with_an_odd_name(both, tmp_path):
    odd = tmp_path / "a b:$c 'd\""
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, odd / part, symlinks=True)
    # An option that is given twice leaves the work to the engine's script.
    _, (stock, ours), _ = both("afl-cmin", "-i", "in", "-t", "2000", commands=odd / "bin")
    assert ours < stock / 4


@pytest.mark.parametrize("route", ROUTES)
def test_tmin(both, tmp_path, route):
    options, arguments = ROUTES[route]
    (tmp_path / "long").write_bytes(bytes(range(40, 140)) + b"crash" + b"tail" * 20)
    small, (stock, ours), _ = both("afl-tmin", "-i", "long", *options, arguments=arguments)
    assert small == b"crash" and ours < stock / 2


def test_persistent_harness_keeps_the_maps_of_its_loop(both, target):
    maps, _, _ = both("afl-showmap", "-i", "in", arguments=[], program=target("harness"))
    assert len(maps) == len(INPUTS)


def test_lost_speed_is_explained(both, tmp_path):
    write_seeds(tmp_path / "forks", [b"&"] * 5)
    assert "runs needed a plain fork" in both("afl-showmap", "-i", "forks")[2]


@pytest.mark.parametrize("tool", ["afl-showmap", "afl-cmin", "afl-tmin"])
def test_mode_that_cannot_be_rewound_is_refused(tool):
    done = run([BIN / tool, "-Q", "-Pprofile", "-i", "in", "-o", "out", "true"], check=False)
    assert done.returncode == 1 and "cannot be used with -Q" in done.stderr


def test_inputs_of_a_server_come_through_its_socket(target, tmp_path):
    def tool(name, *options, **keywords):
        env = {"AFL_PROFILE_SOCKET": "tcp:4000", "AFL_ALLOW_TMP": "1"}
        command = [BIN / name, "-t", "5000", *options, "--", target("one_client")]
        return run(command, cwd=tmp_path, env=env, **keywords)

    write_seeds(tmp_path / "in", [b"a", b"b", b"bbb"])
    tool("afl-showmap", "-P", "profile", "-i", "in", "-o", "maps")
    maps = contents(tmp_path / "maps")
    assert maps["0"] != maps["1"] == maps["2"]
    assert tool("afl-showmap", "-P", "profile", "-o-", input="a").stdout == maps["0"].decode()
    tool("afl-cmin", "-P", "profile", "-i", "in", "-o", "least")
    assert sorted(contents(tmp_path / "least").values()) == [b"a", b"b"]
    (tmp_path / "long").write_bytes(b"a long crash report")
    tool("afl-tmin", "-P", "profile", "-i", "long", "-o", "short")
    assert contents(tmp_path / "short") == b"crash"
    assert "needs -P profile" in tool("afl-tmin", "-i", "long", "-o", "short", check=False).stderr
