"""The runtime's folders form layers, and each uses only those below it."""

import re

import pytest

from support import BUILD, ROOT, run

RUNTIME = ROOT / "instrumentation/rewind"
# From the bottom up. The VFS stands beside calls/, and reaches its host only through vfs/host.h.
LAYERS = [
    "os",
    "run",
    "memory",
    "clock",
    "threads",
    "signals",
    "scheduler",
    "calls",
    "gate",
    "worker",
    "origin",
]
FOLDERS = sorted(path.name for path in RUNTIME.iterdir() if path.is_dir())


def symbols(folder, kind):
    sources = (RUNTIME / folder).glob("*.[cS]")
    objects = [BUILD / "obj" / f"{source.relative_to(ROOT)}.o" for source in sources]
    listing = run(["nm", "--extern-only", "--format=just-symbols", kind, *objects]).stdout
    return {name for name in listing.split() if not name.endswith(":")}


def test_every_file_belongs_to_a_layer():
    assert set(FOLDERS) <= set(LAYERS)
    assert not list(RUNTIME.glob("*.[chS]"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_layer_uses_nothing_above_it(folder):
    above = set(LAYERS[LAYERS.index(folder) + 1 :]) & set(FOLDERS)
    for source in (RUNTIME / folder).iterdir():
        assert not above & set(re.findall(r'#include "rewind/(\w+)/', source.read_text())), source
    defined_above = {name for other in above for name in symbols(other, "--defined-only")}
    # The one routine that has to lie beside the gate's handling of faults.
    assert symbols(folder, "--undefined-only") & defined_above <= {"host_copy"}
