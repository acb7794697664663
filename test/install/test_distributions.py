"""The README's two commands, in a fresh system of each later Debian release."""

import os
import tempfile
from pathlib import Path

import pytest

from support import ROOT, run

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root"),
]

HOUR = 3600

# The mounts exist only in the new namespace, so removing the folder cannot reach through them.
# Unlike chroot, pivot_root lets the tests make namespaces of their own.
ENTER = """
mount --bind "$0" "$0"
for folder in /proc /dev /sys; do mount --rbind $folder "$0$folder"; done
cd "$0" && pivot_root . . && umount --lazy . && cd /afl-rewind
exec /usr/bin/env --ignore-environment HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin "$@"
"""


def mirror():
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = run(query).stdout.split()
    assert mirrors, "apt knows no Debian mirror; run apt-get update"
    return mirrors[0]


def copy_checkout(folder):
    folder.mkdir()
    listed = run(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT).stdout
    present = [name for name in listed.split("\0") if name and (ROOT / name).exists()]
    run(["cp", "--parents", "--archive", *present, folder], cwd=ROOT)


@pytest.fixture(params=["trixie", "sid"])
def inside(request):
    """Runs a command in a copy of the checkout, in a system that has only make."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        root = Path(name) / "root"
        run(["debootstrap", "--variant=minbase", request.param, root, mirror()], timeout=HOUR)
        ways = ["Acquire::http", "Acquire::Check-Date", "Acquire::Check-Valid-Until"]
        (root / "etc/apt/apt.conf.d/host").write_text(run(["apt-config", "dump", *ways]).stdout)
        copy_checkout(root / "afl-rewind")

        def enter(*command):
            return run(["unshare", "--mount", "sh", "-ec", ENTER, root, *command], timeout=HOUR)

        enter("sh", "-c", "apt-get update && apt-get install --yes --no-install-recommends make")
        yield enter


def test_demo_and_suite_pass(inside):
    assert "heap-buffer-overflow" in inside("make", "WERROR=1", "deps", "demo").stdout
    assert " passed" in inside("make", "WERROR=1", "deps", "test").stdout
