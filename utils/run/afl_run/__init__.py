"""afl-run: runs one input as its campaign did."""
