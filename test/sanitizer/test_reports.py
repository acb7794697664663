"""What reports say, and the options that change it."""

import re
import signal
from pathlib import Path

import pytest

from support import run

SOURCE = Path(__file__).parent / "faulty/errors.c"


def place(comment):
    """A pattern for the line of errors.c that ends with this comment."""
    lines = SOURCE.read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return rf"\S*errors\.c:{number}:\d+"


def report(errors, name, options=""):
    done = run([errors, name], env={"REZZAN_OPTIONS": options}, check=False)
    assert done.returncode == -signal.SIGABRT, done.stderr
    return done.stderr


def assert_in_order(text, *patterns):
    assert re.search(".*".join(patterns), text, re.DOTALL), text


def test_heap_overflow(errors):
    assert_in_order(
        report(errors, "heap"),
        r"==\d+==ERROR: ReZZan: heap-buffer-overflow on address 0x",
        rf"WRITE of size 1 at 0x\w+ thread T0\n    #0 0x\w+ in poke {place('poke')}\n",
        rf"    #1 0x\w+ in main {place('heap')}\n",
        "is located 2 bytes to the right of 5-byte region",
        r"allocated by thread T0 here:\n    #0 0x\w+ in malloc ",
        rf"#1 0x\w+ in create {place('create')}\n    #2 0x\w+ in main",
        rf"\nSUMMARY: ReZZan: heap-buffer-overflow {place('poke')} in poke\n$",
    )


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("freed", ["3 bytes inside of 24-byte", "freed by", "destroy", "previously", "create"]),
        ("global", [r"0 bytes to the right of global variable 'table' .*errors\.c:6.* size 20"]),
        ("stack", ["stack-buffer-underflow", "2 bytes to the left of 11-byte", "'local'"]),
        ("null", ["SEGV on unknown address 0x0+11 ", "WRITE memory access", r"#0 \w+ in poke"]),
        ("call", ["SEGV on unknown address 0x0+ ", rf"#1 \w+ in main {place('call')}"]),
    ],
)
def test_describes(errors, name, patterns):
    assert_in_order(report(errors, name), *patterns)


def test_under_the_fuzzer_nothing_is_symbolized_or_recorded(errors, tmp_path):
    showmap = ["afl-showmap", "-o", tmp_path / "map", "--", errors]
    done = run([*showmap, "heap"], check=False)
    text = done.stdout + done.stderr
    assert re.search(r"SUMMARY: ReZZan: heap-buffer-overflow \(.*err ors\+0x\w+\)\n", text), text
    assert "allocated by" not in text
    done = run([*showmap, "null"], check=False)
    assert "signal 11" in done.stdout + done.stderr


def test_asan_name(errors):
    text = report(errors, "heap", "report_as_asan=1,symbolize=false")
    assert_in_order(text, "ERROR: AddressSanitizer: heap-buffer", "SUMMARY: AddressSanitizer: heap")


def test_log_path_and_exit_code(errors, tmp_path):
    options = f"log_path='{tmp_path}/a: b':abort_on_error=0:exitcode=42:symbolize=0"
    done = run([errors, "heap"], env={"REZZAN_OPTIONS": options}, check=False)
    (log,) = tmp_path.glob("a: b.*")
    assert (done.returncode, done.stderr) == (42, "")
    assert "SUMMARY: ReZZan: heap-buffer-overflow" in log.read_text()


def test_missing_symbolizer(errors):
    text = report(errors, "heap", "external_symbolizer_path=/nonexistent")
    assert_in_order(text, r"#0 0x\w+  \(.*\+0x", "hint: .*llvm-symbolizer", "SUMMARY")


def test_allocation_limit(errors):
    limit = "max_allocation_size_mb=2"
    assert run([errors, "big"], env={"REZZAN_OPTIONS": limit}, check=False).returncode == 1
    text = report(errors, "big", f"{limit}:allocator_may_return_null=0:symbolize=0")
    assert "SUMMARY: ReZZan: allocation-size-too-big" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("symbolize=0:colour=1", "'colour' is not a known option"),
        ("symbolize", "'symbolize' has no value"),
        ("symbolize=maybe", "'symbolize' takes 0 or 1, not 'maybe'"),
        ("exitcode=-1", "'exitcode' takes a number"),
        ("log_path='x", "'log_path' has no closing quote"),
    ],
)
def test_bad_options_are_named(errors, options, message):
    done = run([errors], env={"REZZAN_OPTIONS": options}, check=False)
    assert done.returncode == 1
    assert message in done.stderr


def test_manual_lists_every_option(errors):
    listed = re.findall(r"^  (\w+) ", run([errors], env={"REZZAN_OPTIONS": "help=1"}).stderr, re.M)
    manual = (Path(__file__).parents[2] / "docs/sanitizer.md").read_text()
    assert "symbolize" in listed
    assert [name for name in listed if f"`{name}`" not in manual] == []
