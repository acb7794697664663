// The least of an engine: it starts a fork server and asks it for runs, with the same calls as
// AFL++'s, so that the server takes them over alike. Any word out of step ends the program.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct small_engine {
  // Set by the caller.
  const char *input_path;  // The file that gets each input.
  bool input_is_stdin;
  bool hides_output, is_cmplog;
  uint64_t memory_limit;  // In bytes, or 0.

  uint8_t *map, *comparisons;
  size_t map_bytes;
  int server_pid, request_fd, answer_fd, stdin_fd;
  uint32_t *shared_input;  // NULL unless the target has asked for it.
  bool has_timed_out;
};

enum { SMALL_ENGINE_COMPARISON_HEADER_BYTES = 8 << 16 };

void small_engine_start(struct small_engine *engine, char *const *command);

// Returns false if the fork server has gone. Otherwise sets `status` and `has_timed_out`.
bool small_engine_run(struct small_engine *engine, const void *input, size_t bytes, int timeout_ms,
                      int *status);

void small_engine_stop(struct small_engine *engine);
