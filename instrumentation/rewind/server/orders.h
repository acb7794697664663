// The server's side of the link: starting the worker, giving it orders, and surviving its death.
#pragma once

#include "rewind/link.h"

struct report {
  enum outcome outcome;
  int status;
};

// Between runs: makes sure that a worker that fits the command waits at its snapshot, with a file
// cache that matches the disk. Leaves the map clear. Returns false if there is no such worker.
bool orders_prepare_worker(void);

void orders_stop_worker(void);

// Has the worker run the current input once, unknown to the engine.
struct report orders_try(enum task task, uint64_t deadline_ns);

// Lends the engine's pipes to the worker, after the pid word for the current request. When this
// returns the engine awaits a status, most likely for a much later request.
struct report orders_serve(void);
