// For clang-tidy: stand-ins of the same types for the macros that afl-cc gives a harness.
#pragma once

extern unsigned char *lint_input;
extern unsigned lint_input_bytes;
int lint_loop(unsigned iterations);

#define __AFL_HAVE_MANUAL_CONTROL 1
#define __AFL_INIT() ((void)0)
#define __AFL_FUZZ_INIT() extern int lint_unused
#define __AFL_LOOP(iterations) lint_loop(iterations)
#define __AFL_FUZZ_TESTCASE_BUF lint_input
#define __AFL_FUZZ_TESTCASE_LEN lint_input_bytes
