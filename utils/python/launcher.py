#!/usr/bin/python3 -IB
"""Runs the package that this file is named after, from the tree that this file is part of."""

import runpy
import sys
from pathlib import Path

launcher = Path(__file__).resolve()
sys.path.insert(0, str(launcher.parent.parent / "lib/afl-rewind/python"))
runpy.run_module(launcher.name.replace("-", "_"), run_name="__main__")
