"""Projects need only CC=afl-cc, and configure as they do with the stock afl-cc."""

import re
import shutil

import pytest

from cc.compiling import MAIN, PEEK, REZZAN, SOURCES, STOCK_PATH, assert_checked
from support import run

COMPILERS = {"CC": "afl-cc", "CXX": "afl-c++"}


@pytest.fixture
def project(tmp_path):
    shutil.copytree(SOURCES / "project", tmp_path / "source")
    for source in (MAIN, PEEK):
        shutil.copy(source, tmp_path / "source")
    return tmp_path / "source"


def configure_twice(project, *command):
    """Run the command in one folder for our compiler with ReZZan, and in one for the stock one."""
    folders = project.parent / "ours", project.parent / "stock"
    for folder, env in zip(folders, (REZZAN, {"PATH": STOCK_PATH}), strict=True):
        folder.mkdir()
        run(command, env=COMPILERS | env, cwd=folder, timeout=600)
    return folders


def test_autoconf_and_libtool(project):
    run(["autoreconf", "--install"], cwd=project, timeout=600)
    ours, stock = configure_twice(project, "../source/configure", "--config-cache")

    def answers(folder):
        lines = (folder / "config.cache").read_text().splitlines()
        # -static is refused, so libtool rightly finds that it does not work.
        return [line for line in lines if not re.match("lt_cv_.*(static_works|self_static)", line)]

    assert answers(ours) == answers(stock)
    assert (ours / "config.h").read_text() == (stock / "config.h").read_text()
    assert "rezzan" not in (ours / "libtool").read_text()
    run(["make"], env=REZZAN, cwd=ours)
    assert_checked(ours / "program")


def test_cmake(project):
    ours, stock = configure_twice(project, "cmake", "-G", "Ninja", project)

    def answers(folder):
        cache = (folder / "CMakeCache.txt").read_text()
        return re.findall(r"^(?:CMAKE_)?(?:HAVE|SIZEOF)_.*", cache, re.MULTILINE)

    assert "HAVE_MEMRCHR:INTERNAL=1" in answers(ours)
    assert answers(ours) == answers(stock)
    run(["ninja"], env=REZZAN, cwd=ours)
    assert_checked(ours / "program")


def test_meson(project):
    ours, stock = configure_twice(project, "meson", "setup", project)
    assert "#define HAVE_SHADOW" in (ours / "config.h").read_text()
    assert (ours / "config.h").read_text() == (stock / "config.h").read_text()
    run(["ninja"], env=REZZAN, cwd=ours)
    assert_checked(ours / "program")
