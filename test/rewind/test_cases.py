"""Each case aborts if it sees what a fresh process on Linux never would.

Headers: `// input: stdin`, `// args:`, `// flags:`, `// stability: any` where coverage may vary,
`// user: root`, `// mode: fork-ok` where some inputs need a plain fork, and `// mode: vfs-only`
where they do without the VFS.
"""

import os
import re

import pytest

from rewind.replaying import HERE
from support import build

CASES = sorted((HERE / "cases").glob("[!.]*.c*"))
FIRST_BYTES = [0xA7, *b"#0A;BCDHabcdefgh", 0x80, 0x81, 0x82, 0x83, 0x84, 0xA7, 0xFF, 0, 1, 2, 4, 8]
# Long inputs come between short ones, whose runs must not see what is left of them.
INPUTS = [
    bytes([first]) + b"tail" * (1500 if i % 7 == 3 else i) for i, first in enumerate(FIRST_BYTES)
]
INPUTS += INPUTS[::-1]


@pytest.mark.parametrize("sanitizer", ["0", "1"], ids=["plain", "rezzan"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_runs_as_in_a_fresh_process(case, sanitizer, compare, tmp_path):
    header = dict(re.findall(r"^// (\w+): (.*)", case.read_text(), re.MULTILINE))
    if "user" in header and os.geteuid() != 0:
        pytest.skip("needs root")
    flags = header.get("flags", "").split()
    program = build(case, tmp_path / "case", *flags, env={"AFL_USE_REZZAN": sanitizer})
    arguments = header.get("args", "" if header.get("input") == "stdin" else "@@").split()
    is_stable = header.get("stability") != "any"
    needs_vfs = sanitizer == "1" or header.get("mode") == "vfs-only"

    for mode in ["rewind"] if needs_vfs else ["rewind", "no-vfs"]:
        results = compare([program, *arguments], INPUTS, same_map=is_stable, mode=mode)
        last = results[-1]
        assert all(result.status & 0x7F == 0 for result in results), mode
        assert not list((tmp_path / "cwd").iterdir()), mode
        assert last.rewound + last.forked == len(INPUTS), mode
        assert last.mismatches == 0 or not is_stable, mode
        # Without the VFS, whatever would be seen outside the process is left to a plain fork.
        changes_outside = mode == "no-vfs" and set(last.bails) == {"outside"}
        if header.get("mode") != "fork-ok" and not changes_outside:
            assert last.forked == 0, f"{mode}: {last}"
            assert last.workers == 1, f"{mode}: {last}"
