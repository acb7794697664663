"""Fixtures that every test shares."""

import resource

import pytest


@pytest.fixture(autouse=True, scope="session")
def _no_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
