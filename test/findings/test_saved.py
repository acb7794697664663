"""Real campaigns are fed chosen inputs, and must save what stock AFL++ saves.

An input is named by its first byte. crashes/ and hangs/ must hold exactly the letters in a case's
`// crashes:` and `// hangs:` lines, and queue/ at least those in `// queue:`. The cases use up most
of their time limits, so they need a machine that is otherwise idle.
"""

import re
from pathlib import Path

import pytest

from support import CLANG, build, fuzz, run

FOLDER = Path(__file__).parent / "faulty"

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def feeder(tmp_path_factory):
    library = tmp_path_factory.mktemp("feeder") / "feed.so"
    run([CLANG, "-shared", "-fPIC", FOLDER / "support/feed.c", "-o", library])
    return library


@pytest.fixture(scope="module")
def steps_per_ms(tmp_path_factory):
    program = tmp_path_factory.mktemp("steps") / "steps"
    run([CLANG, "-w", "-O1", FOLDER / "support/steps.c", "-o", program])
    return int(run([program]).stdout)


@pytest.mark.parametrize("case", sorted(FOLDER.glob("*.c")), ids=lambda case: case.stem)
def test_campaign_saves(case, feeder, steps_per_ms, tmp_path):
    header = dict(re.findall(r"^// ([a-z-]+): (.*)", case.read_text(), re.MULTILINE))
    flags = ["-O1", f"-DSTEPS_PER_MS={steps_per_ms}", *header.get("flags", "").split()]
    feed = re.sub(r"(\w)\*(\d+)", lambda repeat: repeat[1] * int(repeat[2]), header["feed"])
    settings = {
        "AFL_CUSTOM_MUTATOR_LIBRARY": str(feeder),
        "AFL_CUSTOM_MUTATOR_ONLY": "1",
        "AFL_DISABLE_TRIM": "1",
        "FEED": feed.replace(" ", ""),
    } | dict(word.split("=") for word in header.get("profile-env", "").split())
    campaign = fuzz(
        tmp_path,
        [build(case, tmp_path / "case", *flags), *([] if "input" in header else ["@@"])],
        seeds=[b"a%03d" % number for number in range(int(header.get("seeds", 1)))],
        options=header.get("options", "").split(),
        seconds=int(header.get("seconds", 10)),
        env=settings,
    )

    def letters(folder):
        return {path.read_bytes()[:1].decode() for path in campaign.inputs(folder)}

    assert letters("crashes") == set(header.get("crashes", ""))
    assert letters("hangs") == set(header.get("hangs", ""))
    assert letters("queue") >= set(header.get("queue", ""))
    assert len(list(campaign.folder.glob("crashes_unconfirmed/*"))) <= 128
