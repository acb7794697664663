"""Whole programs are replayed here as they are in the tests of the rewind runtime."""

from rewind.conftest import compare, driver, replay

__all__ = ["compare", "driver", "replay"]
