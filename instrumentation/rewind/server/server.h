// The server: the target's first process. It never runs the target's code, so it stays as the
// stock fork server would, and every worker and plain run is a fork of it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Serves the engine, starting with the request that the stock runtime has read. Returns only in
// children, which go on to run the target.
void server_take_over(pid_t (*libc_fork)(void), bool target_reads_memory);
