"""The libc interceptors: each case in faulty/ is reported, and its valid twin runs as with libc."""

import platform
import re
import signal
from pathlib import Path

import pytest

from support import BIN, CLANG, LIB, LLVM_VERSION, run

SOURCES = sorted((Path(__file__).parent / "faulty").glob("*.c"))
GLIBC = tuple(map(int, platform.libc_ver()[1].split(".")[:2]))
# A file with a release in its name needs that one.
CASES = [
    case
    for source in SOURCES
    if tuple(map(int, re.findall(r"\d+", source.stem))) <= GLIBC
    for case in re.findall(r"^CASE\(\s*(\w+),\s+(\w+),", source.read_text(), re.M)
]
FAULTY_CASES = [(name, verdict) for name, verdict in CASES if verdict not in ("VALID", "STRICT")]

SUMMARY = "^SUMMARY: ReZZan: "
VERDICTS = {
    "READ": f"^READ of size .*{SUMMARY}heap-buffer-overflow",
    "WRITE": f"^WRITE of size .*{SUMMARY}heap-buffer-overflow",
    "FREED": f"{SUMMARY}heap-use-after-free",
    "STACK": f"{SUMMARY}stack-buffer-(over|under)flow",
    "GLOBAL": f"{SUMMARY}global-buffer-overflow",
    "OVERLAP": rf"{SUMMARY}\w+-param-overlap",
    "FREE_SIZE": f"{SUMMARY}free-size-mismatch",
    "NEGATIVE": f"{SUMMARY}negative-size-param",
    # An overflow that stays inside its object, which only _FORTIFY_SOURCE can see.
    "FORTIFY": r"^\*\*\* (buffer overflow|%n in writable segments?) detected",
}


def build_cases(folder, *command):
    run([*command, "-w", "-D_GNU_SOURCE", "-rdynamic", *SOURCES, "-lm", "-o", folder / "cases"])
    return folder / "cases"


@pytest.fixture(scope="module", params=["-O0", "-O2", "-O2 -D_FORTIFY_SOURCE=2"])
def cases(request, tmp_path_factory):
    return build_cases(
        tmp_path_factory.mktemp("cases"), BIN / "rezzan-cc", "-g", *request.param.split()
    )


def run_case(program, name, twin, options=""):
    settings = {"REZZAN_OPTIONS": f"symbolize=0:{options}"}
    return run([program, name, twin], env=settings, cwd=program.parent, check=False)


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


def test_strict_string_checks_demand_a_terminator(cases):
    strict = "strict_string_checks=1"
    for name in (name for name, verdict in CASES if verdict == "STRICT"):
        assert run_case(cases, name, "faulty").returncode == 0, name
        assert run_case(cases, name, "valid", strict).returncode == 0, name
        assert "heap-buffer-overflow" in run_case(cases, name, "faulty", strict).stderr, name
    assert run_case(cases, "strict_strncmp_within_its_count", "valid", strict).returncode == 0


@pytest.mark.parametrize(
    ("option", "silenced", "reported"),
    [
        ("strict_memcmp=0", "memcmp_right_after_difference", "bcmp_freed"),
        ("check_printf=0", "format_precision", "sprintf_to"),
    ],
)
def test_options_narrow_the_checks(cases, option, silenced, reported):
    assert run_case(cases, silenced, "faulty", option).stderr == ""
    assert run_case(cases, reported, "faulty", option).returncode == -signal.SIGABRT


@pytest.mark.parametrize(
    ("name", "access", "function"),
    [
        ("strcpy_to", "WRITE of size 6", "strcpy"),
        ("read_stack", "WRITE of size 5016", "read"),
        ("readv_stack", "WRITE of size 5016", "readv"),
        ("format_precision", "READ of size 4", "vsnprintf"),
        ("uname_stack", "WRITE of size 390", "uname"),
        ("sscanf_string_stack", "WRITE of size 9", "sscanf"),
    ],
)
def test_report_names_the_size_the_function_and_its_caller(cases, name, access, function):
    report = run_case(cases, name, "faulty", "symbolize=1").stderr
    assert re.search(rf"^{access} at .*\n +#0 \S+ in \w*{function}", report, re.M), report
    assert re.search(rf"#\d \S+ in case_{name} \S+\.c:\d+", report), report


def symbols(*arguments):
    lines = run(["nm", "--defined-only", "--extern-only", *arguments]).stdout.splitlines()
    return [line.split()[-1] for line in lines if line]


def offered_by(library):
    path = run([CLANG, f"-print-file-name={library}"]).stdout.strip()
    return {name.split("@@")[0] for name in symbols("--dynamic", path) if "@@" in name}


def test_only_functions_that_libc_offers_are_defined():
    """Otherwise a configure script would find functions that the system does not have."""
    own = re.compile(r"_Z|__(rezzan|asan|lsan|sanitizer|interceptor|wrap)_")
    defined = {name for name in symbols(LIB / "rezzan-rt.o") if not own.match(name)}
    assert "strlen" in defined
    assert defined - offered_by("libc.so.6") == set()


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_functions_of_libm_are_found_only_with_it(tmp_path, linker):
    source = "double remquo(double, double, int *); int main() { return remquo(4, 2, &(int){0}); }"
    command = [BIN / "rezzan-cc", "-fno-builtin", f"-fuse-ld={linker}", "-x", "c", "-"]
    assert "remquo" in run(command, input=source, cwd=tmp_path, check=False).stderr
    run([*command, "-Wl,--as-needed", "-lm"], input=source, cwd=tmp_path)
    run([tmp_path / "a.out"])


@pytest.mark.skipif(LLVM_VERSION != 14, reason="the list to match is that of ASan 14")
def test_every_interceptor_of_asan_has_its_name():
    asan = run([CLANG, "-print-file-name=libclang_rt.asan-x86_64.a"]).stdout.strip()
    wanted = {f"__interceptor_{name}" for name in offered_by("libc.so.6") | offered_by("libm.so.6")}
    wanted &= set(symbols(asan))
    assert len(wanted) > 400
    assert wanted - set(symbols(LIB / "rezzan-rt.o")) == set()


def test_own_function_passes_calls_on_to_the_interceptor(tmp_path):
    source = Path(__file__).parent / "programs/faulty/forwarding.c"
    run([BIN / "rezzan-cc", "-w", "-fno-builtin", source, "-o", tmp_path / "program"])
    assert run([tmp_path / "program"]).stdout == "own strcpy, Success, 1\n"
    assert "heap-buffer-overflow" in run([tmp_path / "program", "overflow"], check=False).stderr


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_calls_reach_a_preloaded_library(tmp_path, hash_style):
    library, program = tmp_path / "library.so", tmp_path / "program"
    source = "int rand_r(unsigned *seed) { return 42; }"
    flags = ["-shared", "-fPIC", f"-Wl,--hash-style={hash_style}"]
    run([CLANG, *flags, "-x", "c", "-", "-o", library], input=source)
    source = "int rand_r(unsigned *); int main(void) { return rand_r(&(unsigned){0}) != 42; }"
    run([BIN / "rezzan-cc", "-x", "c", "-", "-o", program], input=source)
    assert run([program], check=False).returncode == 1
    run([program], env={"LD_PRELOAD": str(library)})


def test_unwinding_keeps_a_pending_dlerror(tmp_path):
    source = Path(__file__).parent / "programs/pending_dlerror.cc"
    run([BIN / "rezzan-c++", source, "-o", tmp_path / "program"])
    run([tmp_path / "program"])
