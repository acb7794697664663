// The instrumented executable and libraries, and their globals.
#pragma once

#include "rezzan/entry.h"
#include "rezzan/memory.h"

struct global {
  uintptr_t begin;
  size_t bytes;
  const char *name, *location;
};

// Adds the executable.
void modules_init(void);

// The global whose memory, redzones included, holds `address`.
bool modules_find_global(uintptr_t address, struct global *global);

// A part of any loaded file, instrumented or not.
struct segment {
  struct range range;
  int protection;  // As it is after relocation.
  uintptr_t bias;
  const char *path;  // Empty for the executable.
};

bool modules_find_segment(uintptr_t address, struct segment *segment);
