// The target's start-up: the code between the stock fork and the snapshot, which a worker runs
// once.
#pragma once

#include "worker_link.h"

// Runs the target up to where the snapshot belongs. Returns the time that a plain fork would take.
uint64_t startup_run(const struct link_launch *launch, enum link_start start);

// Saves start-up's edges, which belong in the map of every run. Returns NULL, or why it cannot.
const char *startup_end(void);
void startup_replay_coverage(void);
