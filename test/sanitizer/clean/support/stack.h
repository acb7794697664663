// For cases that abandon guarded frames, and then look for tokens that were left behind.
#pragma once

#include <stddef.h>

static char *volatile keep;

// Calls `leave` below `depth` frames with redzones, ended scopes and alloca blocks.
__attribute__((noinline)) static void dive(int depth, void (*leave)(void)) {
  char small[3], large[300];
  keep = small, keep = large, keep = (char *)__builtin_alloca(depth + 1);
  {
    char ended[40];
    keep = ended;
  }
  depth ? dive(depth - 1, leave) : leave();
  keep = 0;
}

// Writes every byte of the stack that such frames have used, with checks.
__attribute__((noinline)) static int stack_is_clean(void) {
  char area[32768];
  volatile char *volatile bytes = area;
  for (unsigned i = 0; i < sizeof area; i++) bytes[i] = 1;
  return bytes[0];
}
