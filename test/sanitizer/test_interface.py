"""What a project that is set up for ASan relies on: its settings, its interface, its reports."""

import re
import signal
from pathlib import Path

import pytest

from support import CLANG, LIB, build, run, write_seeds

SOURCE = Path(__file__).parent / "faulty/interface.c"
REZZAN = {"AFL_USE_REZZAN": "1"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("interface") / "interface"
    flags = ["-O1", "-fno-inline", "-fno-optimize-sibling-calls", "-fsanitize-recover=address"]
    return build(SOURCE, output, *flags, env=REZZAN)


def attempt(program, name, options="symbolize=0", **env):
    return run([program, name], env={"ASAN_OPTIONS": options} | env, check=False)


def test_every_function_of_the_headers_links():
    folder = Path(run([CLANG, "-print-resource-dir"]).stdout.strip()) / "include/sanitizer"
    names = ["asan_interface", "lsan_interface", "allocator_interface", "common_interface_defs"]
    text = "".join((folder / f"{name}.h").read_text() for name in names)
    code = re.sub(r"//.*|/\*(?s:.*?)\*/|#.*", "", text)
    declared = set(re.findall(r"\b(__(?:asan|lsan|sanitizer)_\w+)\s*\(", code))
    symbols = run(["nm", "--extern-only", LIB / "rezzan-rt.o"]).stdout.split()
    assert "__lsan_disable" in declared
    assert declared - set(symbols) == set()


def test_threads_are_named_with_their_origins(program):
    text = attempt(program, "thread", "").stderr
    origin = r"Thread T(\d) created by T(\d) here:\n.* in pthread_create .*\n.* in start_decoder "
    assert "thread T2 (decoder)\n" in text
    assert re.findall(origin, text) == [("2", "1"), ("1", "0")]


@pytest.mark.parametrize("name", ["dup2", "freopen", "close", "abort_handler"])
def test_report_arrives(program, name):
    done = attempt(program, name)
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.count("SUMMARY: ReZZan: heap-buffer-overflow") == 1


def test_exclusive_handler(program):
    assert attempt(program, "segv_handler").returncode == signal.SIGSEGV
    assert "ReZZan: SEGV" in attempt(program, "segv_handler", "handle_segv=2:symbolize=0").stderr


def test_hooks_and_queries(program):
    assert attempt(program, "goodbye").stdout == "goodbye after heap-buffer-overflow\n"
    assert attempt(program, "count").stdout == "6\n"
    done = attempt(program, "describe", "")
    places = ["global 'counters' 28", "stack 'local' 12", "heap '' 5"]
    assert done.stdout.splitlines() == [*places, "malloc", "counters", "1 0"]
    assert re.search(
        r"\n5 byte\(s\) \(\d+%\) in 1 allocation\(s\)\n.*\n.* in describe", done.stderr
    )


def test_recovery_reports_each_place_once(program):
    done = attempt(program, "go_on", "halt_on_error=false symbolize=no")
    assert (done.returncode, done.stdout) == (0, "30.375\n")
    assert re.findall(r"SUMMARY: ReZZan: (\S+)", done.stderr)[-2:] == [
        "heap-buffer-overflow",
        "double-free",
    ]
    assert attempt(program, "go_on").returncode == -signal.SIGABRT


def test_own_access_is_fatal_without_the_flag(errors):
    assert attempt(errors, "heap", "halt_on_error=0:symbolize=0").returncode == -signal.SIGABRT


@pytest.mark.parametrize(
    ("rule", "is_reported"),
    [
        ("interceptor_name:memset", False),
        ("interceptor_via_fun:clear_too", False),
        ("interceptor_via_lib:/interface$", False),
        ("interceptor_name:memcpy\ninterceptor_via_fun:overflow\nodr_violation:x", True),
    ],
)
def test_suppressions(program, tmp_path, rule, is_reported):
    (tmp_path / "rules").write_text(rule)
    done = attempt(program, "memset", f"suppressions={tmp_path}/rules:symbolize=0")
    assert (done.returncode != 0, "ReZZan" in done.stderr) == (is_reported, is_reported)


def test_sources_of_options(program, tmp_path):
    (tmp_path / "more").write_text("exitcode=5\r\nsymbolize=0\r\n")
    assert attempt(program, "memset", f"include={tmp_path}/more").returncode == 5
    assert attempt(program, "memset", "exitcode=5", REZZAN_OPTIONS="exitcode=6").returncode == 6
    assert attempt(program, "memset", "replace_intrin=0").returncode == 0


def test_one_line_names_what_is_ignored(program):
    options = "max_redzone=64:detect_odr_violation=0:colour=1:strict_init_order=true:colour=2"
    done = attempt(program, "none", options)
    assert (
        done.stderr == "ReZZan: warning: these options have no effect: colour strict_init_order\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("detect_leaks=maybe", "ASAN_OPTIONS: 'detect_leaks' takes 0 or 1, not 'maybe'"),
        ("suppressions=/nonexistent", "'/nonexistent': there is no such file"),
        (f"suppressions={SOURCE}", "interface.c:1: '// interface NAME"),
    ],
)
def test_bad_settings(program, options, message):
    done = attempt(program, "none", options)
    assert done.returncode == 1
    assert message in done.stderr


def test_settings_are_judged_before_the_engine_starts(program, tmp_path):
    folders = ["-i", write_seeds(tmp_path / "in", [b"x"]), "-o", tmp_path / "out"]
    options = {"ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=maybe"}
    done = run(["afl-fuzz", "-V", "1", *folders, "--", program], env=options, check=False)
    assert done.returncode == 1
    assert "'detect_leaks' takes 0 or 1, not 'maybe'" in done.stderr
    assert "handshake" not in done.stdout + done.stderr


def test_zeros_follow_the_coverage_guards(program):
    """AFL++ 4.04c can index its map with the words that lie there."""
    sections = re.findall(r"\] (\S+)", run(["readelf", "-SW", program]).stdout)
    assert sections[sections.index("__sancov_guards") + 1] == "rezzan_gap"
