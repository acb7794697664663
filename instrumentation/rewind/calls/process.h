// Attributes of the process: limits, prctl settings, affinity and locked memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/call.h"

void process_start(void);
void process_pass_fork(void);
void process_checkpoint(void);
void process_begin_run(void);

// Returns false if something could not be put back.
bool process_rewind(void);

// Whether the run may have locked memory with mlock or mlockall.
bool process_has_locks(void);

// Whether `used` leaves no room under a limit that the kernel counts for the whole user.
bool process_is_at_limit(int resource, size_t used);

// The name that /proc shows for the process.
void process_set_name(const char *name);

// exit_group, and the last thread's exit.
long process_exit(const struct call *call);
// getrlimit, setrlimit and prlimit64.
long process_limit(const struct call *call);
long process_control_thread(const struct call *call);
long process_control(const struct call *call);
long process_set_affinity(const struct call *call);
long process_lock_memory(const struct call *call);
long process_lock_all_memory(const struct call *call);
// Calls that pass only in the forms that read the process's own state.
long process_query(const struct call *call);
// io_uring_setup gets the error of a system that forbids it, as the guard of a socket's campaign
// does. Programs then use ordinary calls.
long process_refuse_ring(const struct call *call);
