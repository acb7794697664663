"""Later releases of the engine, unpacked from the Debian mirror that this machine uses."""

import fcntl
import shlex
import shutil

from support import BUILD, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

# Their afl-fuzz needs a newer libc than ours, so it is started through that libc's loader.
LAUNCHER = """#!/bin/sh
libraries={root}/usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" {root}/usr/bin/afl-fuzz "$@"
"""


def _mirror():
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = run(query).stdout.split()
    assert mirrors, "apt knows no Debian mirror; run apt-get update"
    return mirrors[0]


def _private_apt(state, suite):
    """Options that keep apt away from the system's sources, lists and packages."""
    for folder in ("lists/partial", "cache/archives/partial", "empty"):
        (state / folder).mkdir(parents=True)
    (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {_mirror()} {suite} main\n")
    return [
        f"-oDir::Etc::SourceList={state}/sources.list",
        f"-oDir::Etc::SourceParts={state}/empty",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}/cache",
        "-oDir::State::status=/dev/null",
    ]


def _unpack(suite, folder):
    shutil.rmtree(folder, ignore_errors=True)
    state, root = folder / "apt", folder / "root"
    options = _private_apt(state, suite)
    run(["apt-get", *options, "update"], timeout=600)
    needs = run(["apt-cache", *options, "depends", "afl++"]).stdout.split()
    python = [name for name in needs if name.startswith("libpython")]
    packages = ["afl++", "libc6", "libexpat1", "zlib1g", *python]
    run(["apt-get", *options, "download", *packages], cwd=state, timeout=600)
    for package in state.glob("*.deb"):
        run(["dpkg-deb", "--extract", package, root])
    shutil.rmtree(state)
    (folder / "afl-fuzz").write_text(LAUNCHER.format(root=shlex.quote(str(root))))
    (folder / "afl-fuzz").chmod(0o755)


def engine_folder(suite):
    """A value for AFL_REWIND_ENGINE. Fetched once, and kept in the build folder."""
    folder = BUILD / "engines" / suite
    folder.parent.mkdir(exist_ok=True)
    with (folder.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "afl-fuzz").exists():
            _unpack(suite, folder)
    return folder
