"""Whole programs that use files and sockets, and abort on anything that Linux would not show.

Headers: `// stability: any` where coverage may vary, and `// mode: fork-ok` where some inputs need
a plain fork.
"""

from pathlib import Path

import pytest

from support import build

CASES = sorted((Path(__file__).parent / "cases").glob("[!.]*.c*"))
INPUTS = [bytes([first]) + b"text" * (first * 37 % 1500) for first in (*range(8), 65, 200, 255, 2)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_every_run_is_rewound_and_matches_a_fork(case, compare, tmp_path):
    source = case.read_text()
    flags = ["-std=c++17"] if case.suffix == ".cc" else []
    program = build(case, tmp_path / "case", *flags)
    results = compare([program, "@@"], INPUTS, same_map="// stability: any" not in source)
    assert [result.status for result in results] == [0] * len(INPUTS)
    assert not list((tmp_path / "cwd").iterdir())
    if "// mode: fork-ok" not in source:
        assert (results[-1].rewound, results[-1].forked) == (len(INPUTS), 0)
        assert results[-1].workers == 1
