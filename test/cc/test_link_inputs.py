"""An input with coverage and without checks is named when it is linked."""

import pytest

from cc.compiling import MAIN, PEEK, compile_with
from support import CLANG, LLVM_VERSION, run


@pytest.mark.parametrize(
    ("compiler", "inputs", "name"),
    [
        ("afl-clang-fast", ["old peek.o"], "old peek.o"),
        ("afl-clang-lto", ["old peek.o"], "old peek.o"),
        ("afl-clang-fast", ["-L.", "-lpeek"], "libpeek.a:old peek.o"),
        ("afl-clang-fast", ["@inputs"], "libpeek.a:old peek.o"),
    ],
)
def test_object_from_an_earlier_build_is_named(compiler, inputs, name, tmp_path):
    run([compiler, "-c", PEEK, "-o", "old peek.o"], cwd=tmp_path)
    run([f"llvm-ar-{LLVM_VERSION}", "rc", "libpeek.a", "old peek.o"], cwd=tmp_path)
    (tmp_path / "inputs").write_text("-Wl,--whole-archive,libpeek.a,--no-whole-archive")
    compile_with(compiler, "-c", MAIN, cwd=tmp_path)
    warning, hint = compile_with(compiler, "main.o", *inputs, cwd=tmp_path).stderr.splitlines()
    assert f"{name}' has coverage but none of ReZZan's checks" in warning
    assert "ccache" in hint


def test_shared_library_from_an_earlier_build_is_named(tmp_path):
    library = ["-shared", "-fPIC", "-s", PEEK, "-o", "libpeek.so"]
    run(["afl-cc", *library], cwd=tmp_path)
    assert "libpeek.so" in compile_with("afl-cc", MAIN, "-L.", "-lpeek", cwd=tmp_path).stderr
    compile_with("afl-cc", *library, cwd=tmp_path)
    assert compile_with("afl-cc", MAIN, "-L.", "-lpeek", cwd=tmp_path).stderr == ""


@pytest.mark.parametrize("compiler", [[CLANG], ["afl-cc", "-fno-sanitize=address"]], ids=str)
def test_object_that_is_meant_to_be_unchecked_is_not(compiler, tmp_path):
    run([*compiler, "-c", PEEK], env={"AFL_USE_REZZAN": "1"}, cwd=tmp_path)
    assert compile_with("afl-cc", MAIN, "peek.o", cwd=tmp_path).stderr == ""
