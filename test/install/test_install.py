"""An installed tree does the main job with no checkout, for an ordinary user, in any path."""

import json
import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from support import BIN, BUILD, CLANG, LLVM_VERSION, ROOT, read_stats, run

ODD = "it's a päth 路径"
SAMPLE = ROOT / "benchmark/sources/faulty/records.c"


def make(*arguments, cwd=ROOT, **options):
    build = [f"BUILD={os.path.relpath(BUILD, ROOT)}", "--old-file=all"] if cwd == ROOT else []
    return run(["make", *build, *arguments], cwd=cwd, timeout=900, **options)


def files_below(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def public():
    """A folder that any user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def products(public):
    """A tree and a package from a fresh clone, which is then deleted."""
    origin, clone = public / "origin", public / f"clone {ODD}"
    # Other tests rename files in these caches meanwhile.
    caches = (".*_cache", "__pycache__")
    shutil.copytree(
        ROOT, origin, ignore=shutil.ignore_patterns(".git", "build", BUILD.name, *caches)
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=0"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run(["git", *command], cwd=origin)
    run(["git", "clone", origin.as_uri(), clone])
    make(
        "-j2", "install", "deb", "BUILD=build", f"PREFIX={public / 'first'}", cwd=clone, umask=0o077
    )
    package = shutil.move(next(clone.glob("build/*.deb")), public)
    shutil.rmtree(clone)
    shutil.rmtree(origin)
    return (public / "first").rename(public / f"moved {ODD}"), package


def do_the_main_job(commands, work):
    """Compile with ReZZan, fuzz under -P profile, and look at the result."""
    (work / "seeds").mkdir(parents=True)
    (work / "seeds/a").write_text("name=ada\n")
    shutil.copy(SAMPLE, work)
    account = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        run(["chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", work])
    env = {"PATH": f"{commands}:/usr/bin:/bin", "AFL_USE_REZZAN": "1", "AFL_PROFILE_TIME": "1"}

    def as_user(*command):
        return run(command, cwd=work, env=env | {"TMPDIR": str(work)}, **account).stdout

    as_user("afl-cc", SAMPLE.name, "-o", "records")
    fuzz = ["afl-fuzz", "-P", "profile", "-V", "4", "-t", "2000", "-i", "seeds", "-o", "out"]
    as_user(*fuzz, "--", "./records", "heap-overflow", "@@")
    stats = read_stats(work / "out/default/profile_stats")
    assert stats["mode"] == "rewind", stats["mode_reason"]
    assert int(stats["runs_rewound"]) > 0
    assert "rewind" in as_user("afl-profile", "out")

    (work / "out/default/crashes/id:known").write_text('name="\n')
    (work / "out/default/crashes/id:known").chmod(0o644)
    bugs = json.loads(as_user("rezzan-triage", "--json", "out"))["bugs"]
    assert {(bug["kind"], bug["stack"][0]["function"]) for bug in bugs} == {
        ("heap-buffer-overflow", "set_name")
    }


def test_moved_tree_works_without_its_checkout(products, public):
    do_the_main_job(products[0] / "bin", public / f"tree job {ODD}")


def test_package_works_without_its_checkout(products, public):
    root = public / f"unpacked {ODD}"
    run(["dpkg-deb", "--extract", products[1], root])
    do_the_main_job(root / "opt/afl-rewind/bin", public / f"package job {ODD}")
    for command in ("rezzan-triage", "afl-profile"):
        assert command in run([root / "usr/bin" / command, "--help"]).stdout
    run([root / "usr/bin/rezzan-cc", SAMPLE, "-o", public / "records"])


def test_package_sits_beside_the_engine(products, tmp_path):
    run(["dpkg-deb", "--extract", products[1], tmp_path])
    engine_files = set(run(["dpkg-query", "--listfiles", "afl++"]).stdout.splitlines())
    assert "/usr/bin/afl-fuzz" in engine_files
    assert not engine_files & {f"/{path}" for path in files_below(tmp_path)}

    depends = run(["dpkg-deb", "--field", products[1], "Depends"]).stdout
    names = {entry.split()[0] for entry in depends.split(",")}
    assert {"afl++", CLANG, f"llvm-{LLVM_VERSION}", "python3", "libc6"} <= names
    release = run(["dpkg-query", "--show", "--showformat=${Version}", "afl++"]).stdout
    assert f"afl++ (>= {release.split('-')[0]})" in depends
    assert any(name.startswith("libzydis") for name in names)
    run(["dpkg-checkbuilddeps", "-d", depends.strip(), os.devnull])


def test_uninstall_removes_exactly_what_was_staged(tmp_path):
    stage = tmp_path / f"stage {ODD}"
    prefix = stage / 'opt/a "b"'
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/theirs").write_text("kept")
    places = [f"DESTDIR={stage}", 'PREFIX=/opt/a "b"']
    make("install", *places)
    assert files_below(prefix / "bin") == files_below(BIN) | {Path("theirs")}
    run([prefix / "bin/rezzan-triage", "--help"])
    make("uninstall", *places)
    assert files_below(stage) == {(prefix / "bin/theirs").relative_to(stage)}
    assert not list(stage.rglob("afl-rewind"))


def test_upgrade_drops_the_files_of_the_earlier_version(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    fresh = files_below(tmp_path)
    (tmp_path / "bin/retired").touch()
    with (tmp_path / "lib/afl-rewind/manifest").open("a") as manifest:
        manifest.write("bin/retired\n")
    make("install", f"PREFIX={tmp_path}")
    assert files_below(tmp_path) == fresh


def test_an_engine_in_the_prefix_is_never_touched(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/afl-fuzz").write_text("the engine")
    refused = make("install", f"PREFIX={tmp_path}", check=False)
    assert refused.returncode != 0
    assert "afl-fuzz exists and is not part of afl-rewind" in refused.stderr
    make("uninstall", f"PREFIX={tmp_path}")
    assert files_below(tmp_path) == {Path("bin/afl-fuzz")}
    assert (tmp_path / "bin/afl-fuzz").read_text() == "the engine"
