// The engine as a fork server sees it: two pipes, the coverage map, and its idea of a crash.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ENGINE_REQUEST_FD = 198, ENGINE_ANSWER_FD = 199 };

struct engine {
  uint8_t *map;
  size_t map_bytes;  // A multiple of 8.
  uint8_t *comparisons;
  size_t comparison_bytes;
  int crash_exit_code;
  bool is_persistent;
  bool target_shares_memory;  // It has writable shared mappings besides the engine's.
};

extern struct engine engine;

// Finds the segments that the stock runtime has attached. Returns NULL, or what is wrong.
const char *engine_connect(void);

// Waits for the next request, and returns whether the run before it timed out.
// These two end the server once the engine has gone.
bool engine_receive(void);
void engine_send(int word);

// Removes what a run has recorded.
void engine_clear_coverage(void);

bool engine_calls_it_a_crash(int wait_status);

// Stands for all that the engine learns from a run: the raw map, and `wait_status`.
uint64_t engine_fingerprint(int wait_status);
