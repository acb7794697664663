// The current input, and its two homes: the engine's shared memory and the real file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "control.h"

// The layout of the engine's segment.
struct input_buffer {
  uint32_t bytes;
  uint8_t data[CONTROL_INPUT_BYTES];
};

enum input_route {
  INPUT_IN_MEMORY,  // The target reads the engine's segment itself.
  INPUT_AS_FILE,
  INPUT_AS_STDIN,
};

struct input {
  enum input_route route;
  const char *path;  // NULL unless a file has the input.
  struct input_buffer *current;
};

extern struct input input;

// Returns NULL, or why the input cannot be served to a worker.
const char *input_connect(bool target_reads_memory);

static inline size_t input_bytes(void) {
  uint32_t bytes = input.current->bytes;
  return bytes < CONTROL_INPUT_BYTES ? bytes : CONTROL_INPUT_BYTES;
}

// Call once for each request, before the input is used.
void input_accept(void);

// Puts the input where a process without a VFS looks for it, undoing any earlier run's edits.
void input_make_real(void);

// Undoes an earlier run's edits to the shared memory.
void input_refresh(void);

// Runs between these two calls get `data` in place of the engine's input.
void input_substitute(const uint8_t *data, size_t bytes);
void input_end_substitution(void);
