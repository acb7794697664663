// Turns the paths that lead to a function's `syscall` instructions into patches.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "functions.h"

struct stub_output {
  FILE *stream;  // Receives a struct site for each patch.
  uint32_t module;
  uint32_t next_slot;
};

void stubs_write(const struct function *function, struct stub_output *output);
