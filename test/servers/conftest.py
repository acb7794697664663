import pytest

from servers.peers import SOURCES
from support import ROOT, build


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Builds a program of faulty/ with ReZZan, once."""
    folder = tmp_path_factory.mktemp("servers")

    def make(name, *flags):
        if not (folder / name).exists():
            include = f"-I{ROOT / 'test/rewind/cases'}"
            build(
                SOURCES / f"{name}.c",
                folder / name,
                "-D_GNU_SOURCE",
                include,
                *flags,
                env={"AFL_USE_REZZAN": "1"},
            )
        return folder / name

    return make
