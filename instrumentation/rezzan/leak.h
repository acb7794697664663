// The leak check: at exit, when the program asks, and under the fuzzer after each input of a
// harness.
#pragma once

#include <stdint.h>

// Comes after the options are read.
void leak_init(void);

// At the end of a libFuzzer-style harness. Its frame ends at `frame_end`, and is as good as dead.
void leak_after_input(uintptr_t frame_end);
