"""Every kind of AFL++ build is rewound, or says why not."""

import os
import shutil

import pytest

from rewind.replaying import HERE
from support import CLANG, LIB, build, run

PARSER = HERE / "programs/parser.c"
INPUTS = [b"12", b"bug", b"", b"int", b"9" * 200, b"MAGIC#42", b"x1"] * 3
BUILDS = {
    "stock": {"compiler": shutil.which("afl-clang-fast", path=os.defpath)},
    "lto": {"compiler": "afl-clang-lto"},
    "classic": {"env": {"AFL_LLVM_INSTRUMENT": "CLASSIC"}},
    "context": {"env": {"AFL_LLVM_INSTRUMENT": "CLASSIC,CTX"}},
    "ubsan": {"env": {"AFL_USE_UBSAN": "1"}},
    "asan": {"env": {"AFL_USE_ASAN": "1"}},
    "rezzan": {"env": {"AFL_USE_REZZAN": "1"}},
}


def assert_only_crashes_forked(results):
    crashes = sum(os.WIFSIGNALED(result.status) for result in results)
    assert (results[-1].rewound, results[-1].forked) == (len(results) - crashes, crashes)


@pytest.mark.parametrize("kind", BUILDS)
def test_build_matches_a_stock_fork(kind, compare, tmp_path):
    # As afl-fuzz sets them. Later engines link UBSan's runtime, where 4.04c traps.
    env = (
        {"UBSAN_OPTIONS": "halt_on_error=1:abort_on_error=1:symbolize=0"} if kind == "ubsan" else {}
    )
    results = compare([build(PARSER, tmp_path / "parser", **BUILDS[kind]), "@@"], INPUTS, env=env)
    assert_only_crashes_forked(results)
    assert os.WIFSIGNALED(results[1].status) == (kind in ("asan", "rezzan"))
    assert os.WIFSIGNALED(results[3].status) == (kind == "ubsan")


@pytest.mark.parametrize("flag", ["-DDEFERRED", "-no-pie"])
def test_program_on_stdin_matches_a_stock_fork(flag, compare, tmp_path):
    assert_only_crashes_forked(compare([build(PARSER, tmp_path / "parser", flag)], INPUTS))


def test_instrumented_library_is_rewound(compare, tmp_path):
    library = build(PARSER, tmp_path / "libparser.so", "-DLIBRARY", "-shared", "-fPIC")
    program = build(PARSER, tmp_path / "parser", "-DUSE_LIBRARY", library)
    assert_only_crashes_forked(compare([program, "@@"], INPUTS))


@pytest.mark.parametrize("arguments", [["@@"], []], ids=["file", "stdin"])
def test_program_that_declines_shared_input_is_rewound(arguments, compare, tmp_path):
    program = build(PARSER, tmp_path / "parser", "-DDEFERRED", "-DWITHOUT_SHARED_INPUT")
    assert_only_crashes_forked(compare([program, *arguments], INPUTS))


@pytest.mark.parametrize("sanitizer", [None, "AFL_USE_REZZAN", "AFL_USE_ASAN"])
@pytest.mark.parametrize(
    "flags", [["-DLOOP"], ["-DFUZZER", "-fsanitize=fuzzer"]], ids=["loop", "fuzzer"]
)
def test_each_iteration_of_a_harness_is_its_first(flags, sanitizer, replay, tmp_path):
    target = [build(PARSER, tmp_path / "parser", *flags, env={sanitizer: "1"} if sanitizer else {})]
    inputs = [b"x12", b"x", b"F1", b"x99999"]
    expected = []
    for data in inputs:
        with replay(target, mode="stock") as stock:
            expected.append(stock.run(data).behaviour)
    with replay(target) as server:
        results = server.run_all(inputs * 3)
    assert [result.behaviour for result in results] == expected * 3
    assert results[-1].forked == (3 if "-DLOOP" in flags else 0)


def test_startup_code_runs_once_and_without_traps(compare, tmp_path):
    last = compare([build(PARSER, tmp_path / "parser"), "@@"], [b"1"] * 50)[-1]
    assert last.startup_calls > 0
    assert last.traps < 5


@pytest.fixture(scope="module")
def sandboxed(tmp_path_factory):
    """A command whose launcher is not instrumented."""
    folder = tmp_path_factory.mktemp("sandboxed")
    run([CLANG, HERE / "programs/sandbox.c", "-o", folder / "sandbox"])
    return [folder / "sandbox", build(HERE / "programs/obstacles.c", folder / "program"), "@@"]


@pytest.mark.parametrize(
    ("variable", "obstacle", "reason"),
    [
        ("LACKS", "dispatch", "Syscall User Dispatch"),
        ("LACKS", "pagemap", "pagemap"),
        ("OBSTACLE", "process", "before the fork server: starts a"),
        ("OBSTACLE", "vast", "16 GiB"),
    ],
)
def test_obstacle_means_plain_forks_and_a_reason(variable, obstacle, reason, compare, sandboxed):
    last = compare(sandboxed, [b"x", b"y", b"x"], env={"LACKS": "", variable: obstacle})[-1]
    assert (last.rewound, last.forked) == (0, 3)
    assert reason in last.refusal


def test_kernel_without_the_scan_request_is_no_obstacle(compare, sandboxed):
    last = compare(sandboxed, [b"x", b"y", b"x", b"y"], env={"LACKS": "scan"})[-1]
    assert (last.rewound, last.workers) == (4, 1)


@pytest.mark.parametrize("sanitizer", ["MSan", "LSan"])
def test_other_sanitizers_are_left_to_the_stock_server(sanitizer, compare, tmp_path):
    program = build(PARSER, tmp_path / "parser", env={f"AFL_USE_{sanitizer.upper()}": "1"})
    last = compare([program, "@@"], [b"1", b"22"])[-1]
    assert last.rewound == 0
    assert sanitizer in last.refusal


def test_cmplog_server_logs_what_a_fork_logs(compare, tmp_path):
    program = build(PARSER, tmp_path / "cmplog", env={"AFL_LLVM_CMPLOG": "1"})
    inputs = [b"12345678", b"Forks and bails", b"1", b"bug"] * 2
    results = compare([program, "@@"], inputs, env={"___AFL_EINS_ZWEI_POLIZEI___": "1"})
    assert results[0].logged > results[2].logged > 0
    assert (results[-1].rewound, results[-1].forked) == (6, 2)


def test_runtime_uses_next_to_nothing_of_the_targets_libc():
    listing = run(["nm", "--dynamic", "--format=posix", LIB / "librewind.so"]).stdout
    symbols = [line.replace("@", " ", 1).split() for line in listing.splitlines()]
    imports = {words[0] for words in symbols if "U" in words}
    exports = {words[0] for words in symbols if "T" in words or "D" in words or "B" in words}
    assert imports <= {"dlsym", "dl_iterate_phdr", "environ", "gnu_get_libc_version"}
    assert exports == {"__libc_start_main", "fork"}
