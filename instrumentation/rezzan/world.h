// Stopping the other threads, to see their registers and where their stacks end.
//
// A signal would not reach those that block it, so a helper process traces them. That is slow, and
// ends a rewound run. The leak check needs it only when blocks are not found without.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/user.h>

enum { WORLD_VECTOR_BYTES = 2688 };

struct stopped_thread {
  struct user_regs_struct registers;
  unsigned long vectors[WORLD_VECTOR_BYTES / sizeof(long)];
  int id, signal;
};

// Runs while they stand still, in a process that shares our memory.
typedef void world_inspector(const struct stopped_thread *threads, size_t count, void *context);

// Returns false if the threads cannot be traced, as under a debugger.
bool world_inspect(world_inspector *inspect, void *context);
