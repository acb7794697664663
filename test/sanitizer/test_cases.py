"""Each program in clean/ must exit 0. Each in bad/ must be reported as the kind that its first
comment names, and exit 0 when given an argument, which corrects it.

Header lines: `// flags:` more flags, `// link:` another source, `// shared:` a linked library,
`// plain:` the same without the sanitizer, `// dlopen:` a library whose path is in $PLUGIN,
`// options:` ASAN_OPTIONS, `// level:` the only level to build at. $DIR is the case's folder.
"""

import re
import signal
from pathlib import Path

import pytest

from support import CLANG, CLANGXX, build, run

HERE = Path(__file__).parent
REZZAN = {"AFL_USE_REZZAN": "1"}
# Which of these it is depends on the optimizer and the frame's layout.
STACK_BOUNDS = r"(dynamic-)?stack-buffer-(over|under)flow"

levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


def cases(folder):
    sources = sorted((HERE / folder).glob("[!.]*.c*"))
    return pytest.mark.parametrize("case", sources, ids=[source.stem for source in sources])


def build_case(case, level, work):
    """Returns a function that runs the case."""
    text = case.read_text().replace("$DIR", str(case.parent))
    header = dict(re.findall(r"^// (\w+): (.*)", text, re.MULTILINE))
    level = header.get("level", level)
    extra = header.get("flags", "").split()
    library = work / "plugin.so"
    if "link" in header:
        extra.append(case.parent / header["link"])
    if "plain" in header:
        compiler = CLANG if header["plain"].endswith(".c") else CLANGXX
        run([compiler, "-O2", "-fPIC", "-shared", case.parent / header["plain"], "-o", library])
    if source := header.get("shared") or header.get("dlopen"):
        build(case.parent / source, library, level, "-fPIC", "-shared", env=REZZAN)
    if "shared" in header or "plain" in header:
        extra.append(library)
    program = build(case, work / "case", level, *extra, env=REZZAN)
    env = {"PLUGIN": str(library), "AFL_IGNORE_PROBLEMS": "1", "REZZAN_OPTIONS": "symbolize=0"}
    env["ASAN_OPTIONS"] = header.get("options", "")
    return lambda *arguments, check=True: run([program, *arguments], env=env, cwd=work, check=check)


@levels
@cases("clean")
def test_clean(case, level, tmp_path):
    is_report_expected = bool(re.search("halt_on_error=0|report_callback", case.read_text()))
    assert ("ReZZan" in build_case(case, level, tmp_path)().stderr) == is_report_expected


@levels
@cases("bad")
def test_bad(case, level, tmp_path):
    program = build_case(case, level, tmp_path)
    program("corrected")
    done = program(check=False)
    kind = re.match(r"// ([\w-]+)", case.read_text())[1]
    accepted = STACK_BOUNDS if re.fullmatch(STACK_BOUNDS, kind) else kind
    assert done.returncode == -signal.SIGABRT, done.stderr
    assert re.match(rf"SUMMARY: ReZZan: {accepted} ", done.stderr.splitlines()[-1]), done.stderr
