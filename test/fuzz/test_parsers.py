"""Our parsers, built with ReZZan and fuzzed by this product."""

from pathlib import Path

import pytest

from support import CLANG, ROOT, build, fuzz, run

HARNESSES = Path(__file__).parent / "harnesses"
COMMON = [ROOT / f"src/common/{name}.c" for name in ("alloc", "message", "string_list")]

STATS = (
    b"fuzzer_pid        : 7\nexecs_done        : 12345\nexec_timeout      : 20\n"
    b"edges_found       : 99\nvar_byte_count    : 3\n"
)

# Seeds for the campaigns, and the hard cases that every test run replays.
INPUTS = {
    "options": [
        b"-P\nprofile\n-i\nin\n-o\nout\n--\ntarget\n@@",
        b"-DNPprofile\n-Mmain\n-t\n50+\n-f\nfile\n-etxt\n-L\n-1\ntarget\n-P",
        b"-i\n-\n-oout\n-P\ntarget",
        b"-P\nexplore\n-P\n--",
        b"-t\n99999999999999999999999\n-o",
        b"\n-\n--",
        # Found by fuzzing: taking the P out of this group left a "--" that ended the options.
        b"-P\nexplore\n--P\n--P\n--",
    ],
    "engine_stats": [
        STATS,
        STATS[:-1],
        STATS.replace(b"12345", b"9" * 30),
        STATS.replace(b": 7", b"   "),
        b"fuzzer_pid\nfuzzer_pid:\nfuzzer_pid \0:1\n",
    ],
}


def build_harness(name, folder, *flags):
    sources = [ROOT / f"src/fuzz/{name}.c", *COMMON]
    options = ["-D_GNU_SOURCE", f"-I{ROOT}/src", *sources, *flags]
    return build(HARNESSES / f"{name}.c", folder / name, *options, env={"AFL_USE_REZZAN": "1"})


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("seconds", [3, pytest.param(120, marks=pytest.mark.long)])
def test_text_parser(tmp_path, name, seconds):
    program = build_harness(name, tmp_path, "-fsanitize=fuzzer")
    for data in INPUTS[name]:
        (tmp_path / "input").write_bytes(data)
        run([program, tmp_path / "input"])
    campaign = fuzz(tmp_path, [program], seeds=INPUTS[name], options=["-t", 2000], seconds=seconds)
    assert len(campaign.inputs("queue")) > len(INPUTS[name])
    assert [path.read_bytes() for path in campaign.inputs("crashes")] == []


@pytest.mark.parametrize("seconds", [3, pytest.param(120, marks=pytest.mark.long)])
def test_symbol_reader(tmp_path, seconds):
    source = 'int a = 1, b[9]; extern int c __attribute__((alias("a")));'
    run([CLANG, "-c", "-x", "c", "-", "-o", tmp_path / "seed.o"], input=source)
    seeds = [(tmp_path / "seed.o").read_bytes()]
    command = [build_harness("symbols", tmp_path, "-lelf"), "@@"]
    campaign = fuzz(tmp_path, command, seeds=seeds, options=["-t", 2000], seconds=seconds)
    assert len(campaign.inputs("queue")) > 1
    assert campaign.inputs("crashes") == []


def test_symbol_that_wraps_around_memory(tmp_path):
    """Found by fuzzing."""
    source = ".data\n.zero 16\n.type huge, @object\n.size huge, -8\nhuge:\n"
    run([CLANG, "-c", "-x", "assembler", "-", "-o", tmp_path / "huge.o"], input=source)
    run([build_harness("symbols", tmp_path, "-lelf"), tmp_path / "huge.o"])
