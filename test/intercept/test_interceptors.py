"""The libc interceptors: each case in faulty/ is reported, and its valid twin runs as with libc."""

import re
import signal
from pathlib import Path

import pytest

from support import BIN, CLANG, LIB, run

SOURCES = sorted((Path(__file__).parent / "faulty").glob("*.c"))
CASES = [
    case
    for source in SOURCES
    for case in re.findall(r"^CASE\(\s*(\w+),\s+(\w+),", source.read_text(), re.M)
]
FAULTY_CASES = [(name, verdict) for name, verdict in CASES if verdict != "VALID"]

SUMMARY = "^SUMMARY: ReZZan: "
VERDICTS = {
    "READ": f"^READ of size .*{SUMMARY}heap-buffer-overflow",
    "WRITE": f"^WRITE of size .*{SUMMARY}heap-buffer-overflow",
    "FREED": f"{SUMMARY}heap-use-after-free",
    "STACK": f"{SUMMARY}stack-buffer-(over|under)flow",
    "GLOBAL": f"{SUMMARY}global-buffer-overflow",
    "OVERLAP": rf"{SUMMARY}\w+-param-overlap",
    "NEGATIVE": f"{SUMMARY}negative-size-param",
    # An overflow that stays inside its object, which only _FORTIFY_SOURCE can see.
    "FORTIFY": r"^\*\*\* (buffer overflow|%n in writable segment) detected",
}


def build_cases(folder, *command):
    run([*command, "-w", "-D_GNU_SOURCE", "-rdynamic", *SOURCES, "-o", folder / "cases"])
    return folder / "cases"


@pytest.fixture(scope="module", params=["-O0", "-O2", "-O2 -D_FORTIFY_SOURCE=2"])
def cases(request, tmp_path_factory):
    return build_cases(
        tmp_path_factory.mktemp("cases"), BIN / "rezzan-cc", "-g", *request.param.split()
    )


def run_case(program, name, twin, symbolize=0):
    options = {"REZZAN_OPTIONS": f"symbolize={symbolize}"}
    return run([program, name, twin], env=options, check=False)


def failing_twins(program):
    results = {name: run_case(program, name, "valid") for name, _ in CASES}
    return {name: done.stderr[:300] for name, done in results.items() if done.returncode}


def test_valid_twins_pass_with_plain_libc(tmp_path):
    assert failing_twins(build_cases(tmp_path, CLANG)) == {}


def test_valid_twins_pass(cases):
    assert failing_twins(cases) == {}


def test_faulty_cases_are_reported(cases):
    wrong = {}
    for name, verdict in FAULTY_CASES:
        done = run_case(cases, name, "faulty")
        if done.returncode != -signal.SIGABRT or not re.search(
            VERDICTS[verdict], done.stderr, re.M | re.S
        ):
            wrong[name] = (done.returncode, done.stderr[:200])
    assert wrong == {}


@pytest.mark.parametrize(
    ("name", "access", "function"),
    [
        ("strcpy_to", "WRITE of size 6", "strcpy"),
        ("read_stack", "WRITE of size 5016", "read"),
        ("readv_stack", "WRITE of size 5016", "readv"),
        ("format_precision", "READ of size 4", "vsnprintf"),
        ("sscanf_string_stack", "WRITE of size 9", "sscanf"),
    ],
)
def test_report_names_the_size_the_function_and_its_caller(cases, name, access, function):
    report = run_case(cases, name, "faulty", symbolize=1).stderr
    assert re.search(rf"^{access} at .*\n +#0 \S+ in \w*{function}", report, re.M), report
    assert re.search(rf"#\d \S+ in case_{name} \S+\.c:\d+", report), report


def symbols(*arguments):
    lines = run(["nm", "--defined-only", "--extern-only", *arguments]).stdout.splitlines()
    return [line.split()[-1] for line in lines]


def test_only_functions_that_libc_offers_are_defined():
    """Otherwise a configure script would find functions that the system does not have."""
    libc = run([CLANG, "-print-file-name=libc.so.6"]).stdout.strip()
    offered = {name.split("@@")[0] for name in symbols("--dynamic", libc)}
    own = re.compile(r"_Z|__(rezzan|asan|lsan|sanitizer)_")
    defined = {name for name in symbols(LIB / "rezzan-rt.o") if not own.match(name)}
    assert "strlen" in defined
    assert defined - offered == set()
