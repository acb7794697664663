"""The parts of rezzan-triage that read text."""

import pytest

from afl_rewind.engine import parse_engine_command
from afl_rewind.replay import Outcome
from afl_rewind.report import Frame, parse_frame, understand
from afl_rewind.symbolizer import original_name
from rezzan_triage.minimize import shorten


@pytest.mark.parametrize(
    ("text", "function", "place"),
    [
        ("in main /a b/c.c:12:3", "main", "/a b/c.c:12"),
        ("in main sub dir/c.c:12", "main", "sub dir/c.c:12"),
        ("in f(int, char*) const /a (old)/c.cc:7:1", "f(int, char*) const", "/a (old)/c.cc:7"),
        ("in void g<int>(int) c.cc:7:1", "void g<int>(int)", "c.cc:7"),
        ("in operator/(A, A) /src/c.cc:9:2", "operator/(A, A)", "/src/c.cc:9"),
        ("in f(int) (/a b/prog+0x1f) (BuildId: 12ab)", "f(int)", "/a b/prog+0x1f"),
        (" (/lib/libc.so.6+0x27249)", "", "/lib/libc.so.6+0x27249"),
        (" (<unknown module>)", "", "<unknown module>"),
    ],
)
def test_frame(text, function, place):
    assert parse_frame(f"    #3 0x55d0c0de {text}") == Frame(function, place)


def signature(kind, *functions, depth=3):
    frames = "".join(
        f"    #{n} 0x{n}0 in {f} /a.c:{ord(f[-1])}:1\n" for n, f in enumerate(functions)
    )
    text = f"==1==ERROR: ReZZan: {kind} on address 0x1\n{frames}\nSUMMARY: ReZZan: {kind} x\n"
    return understand(Outcome(-6, text), None).signature(depth)


def test_only_the_innermost_frames_of_the_program_count():
    assert signature("SEGV", "__rezzan_x", *"abcd") == signature("SEGV", *"abce")
    assert signature("SEGV", *"abc") != signature("SEGV", *"abd")
    assert signature("SEGV", *"abc", depth=2) == signature("SEGV", *"abd", depth=2)
    assert signature("SEGV", *"abc") != signature("double-free", *"abc")


def test_endless_recursion_is_one_bug_wherever_the_stack_ends():
    assert signature("stack-overflow", *"zababab") == signature("stack-overflow", *"bababa")
    assert signature("stack-overflow", *"ababab") != signature("stack-overflow", *"cccccc")


def test_engine_options_are_read_as_getopt_does():
    words = ["-Dfin.bin", "-o", "--", "-P", "-Ce", "png", "prog", "-f", "x"]
    command = parse_engine_command(words)
    assert command.target == ["prog", "-f", "x"]
    assert (
        " ".join(command.without("C").words())
        == "-D -f in.bin -o -- -P profile -e png -- prog -f x"
    )


def test_shortening_removes_brackets_in_pairs():
    def is_balanced_around_x(data):
        return b"x" in data and data.count(b"(") == data.count(b")")

    assert shorten(b"a(bc)d" * 50 + b"x" + b"()" * 33, is_balanced_around_x) == b"x"


def test_shortening_a_large_input_takes_few_runs():
    runs = []

    def has_needle(data):
        runs.append(len(data))
        return b"needle" in data

    assert shorten(b"h" * 700_001 + b"needle" + b"y" * 300_000, has_needle) == b"needle"
    assert len(runs) < 150


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("parse.specialized.1", "parse"),
        ("parse.part.0.cold", "parse"),
        ("f(int) (.llvm.123456)", "f(int)"),
        ("printf(char const*, ...)", "printf(char const*, ...)"),
        ("main.omp_outlined", "main.omp_outlined"),
    ],
)
def test_copy_of_a_function_has_its_name(symbol, name):
    assert original_name(symbol) == name
