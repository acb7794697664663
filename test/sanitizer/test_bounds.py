"""Every kind of array, overrun at both ends, in each way of building."""

import itertools
from pathlib import Path

import pytest

from support import build, run

SOURCE = Path(__file__).parent / "faulty/bounds.cpp"
ERRORS = {
    "stack": "stack-buffer-",
    "alloca": "dynamic-stack-buffer-overflow",
    "malloc": "heap-buffer-overflow",
    "new": "heap-buffer-overflow",
    "global": "global-buffer-overflow",
}
SIZES = {
    "char": 1,
    "short": 2,
    "wchar_t": 4,
    "int64_t": 8,
    "pointer": 8,
    "long double": 16,
    "Triple": 3,
    "Pair": 8,
    "Counter": 16,
}
COUNT = 10
REDZONE = 32
BUILDS = {
    "O0": ("1", "afl-clang-fast++", "-O0"),
    "O2": ("1", "afl-clang-fast++", "-O2"),
    "lto": ("1", "afl-clang-lto++", "-O2"),
    "lite": ("lite", "afl-clang-fast++", "-O2"),
}


@pytest.fixture(scope="module", params=BUILDS)
def bounds(request, tmp_path_factory):
    mode, compiler, level = BUILDS[request.param]
    output = tmp_path_factory.mktemp("bounds") / "bounds"
    return mode, build(SOURCE, output, level, compiler=compiler, env={"AFL_USE_REZZAN": mode})


@pytest.mark.parametrize("storage", ERRORS)
def test_only_the_array_is_accessible(bounds, storage):
    mode, program = bounds
    for (name, size), operation in itertools.product(SIZES.items(), ["read", "write"]):
        room = COUNT * size if mode == "1" else -(-COUNT * size // 8) * 8
        reach = REDZONE // size
        for index in [-reach, -1, COUNT - 1, COUNT, COUNT - 1 + reach]:
            command = [program, storage, name, operation, index]
            done = run(command, env={"REZZAN_OPTIONS": "symbolize=0"}, check=False)
            if index >= 0 and (index + 1) * size <= room:
                assert done.returncode == 0, (command, done.stderr)
            else:
                assert f"SUMMARY: ReZZan: {ERRORS[storage]}" in done.stderr, (command, done.stderr)
                assert f"\n{operation.upper()} of size" in done.stderr, (command, done.stderr)
