"""Programs that several test files use."""

from pathlib import Path

import pytest

from support import build


@pytest.fixture(scope="session")
def errors(tmp_path_factory):
    source = Path(__file__).parent / "faulty/errors.c"
    output = tmp_path_factory.mktemp("errors") / "err ors"
    return build(source, output, "-O1", "-fno-optimize-sibling-calls", env={"AFL_USE_REZZAN": "1"})
