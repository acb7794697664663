"""afl-profile: explains a live or finished campaign of `afl-fuzz -P profile`."""
