"""The allocator and manual poison against models, and the quarantine."""

from pathlib import Path

import pytest

from support import build, run


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    source = Path(__file__).parent / "allocator_model.c"
    output = tmp_path_factory.mktemp("model") / "model"
    return build(source, output, "-O1", "-fno-builtin", env={"AFL_USE_REZZAN": "1"})


@pytest.mark.parametrize("quarantine_mb", [0, 1, 16])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_agrees_with_the_model(model, seed, quarantine_mb):
    run([model, seed, 15000], env={"REZZAN_OPTIONS": f"quarantine_size_mb={quarantine_mb}"})


@pytest.mark.parametrize("megabytes", [1, 8])
def test_quarantine_delays_reuse_by_its_size(errors, megabytes):
    done = run([errors, "quarantine"], env={"REZZAN_OPTIONS": f"quarantine_size_mb={megabytes}"})
    assert 0.8 * 1024 * megabytes < int(done.stdout) <= 1024 * megabytes


def test_works_within_200_megabytes_of_address_space(errors):
    run(["prlimit", f"--as={200 << 20}", errors, "churn"])


@pytest.fixture(scope="module")
def poison_model(tmp_path_factory):
    source = Path(__file__).parent / "poison_model.c"
    output = tmp_path_factory.mktemp("poison") / "model"
    return build(source, output, "-O1", env={"AFL_USE_REZZAN": "1"})


@pytest.mark.parametrize("place", ["heap", "global", "stack", "mapping"])
@pytest.mark.parametrize("seed", [1, 2])
def test_poison_agrees_with_the_model(poison_model, seed, place):
    run([poison_model, seed, place])
