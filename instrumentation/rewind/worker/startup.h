// The target's start-up: the code between the fork and the snapshot, which a worker runs once.
#pragma once

#include <stdbool.h>

// Clocks can be read without a system call. Between these two calls that faults instead, and a
// fault takes the snapshot, so no run sees a time that was read for another.
void startup_watch(void);
void startup_unwatch(void);

// Arranges for a harness's first loop call to enter the gate. Returns NULL, or why it cannot.
const char *startup_stop_at_loop(void);
// Takes that back, and aims gate_frame at the call. Returns false in a child of the harness's.
bool startup_reached_loop(void);

// Start-up's edges belong in the map of every run.
const char *startup_save_coverage(void);
void startup_replay_coverage(void);
