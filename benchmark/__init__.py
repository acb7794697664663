"""Benchmarks of afl-rewind beside stock AFL++ and ASan. See docs/performance.md."""
