// Following a server through its forks. Without a peer, a fork bails.
//
// Only one side goes on. That is the child, as for a daemon or a process for each client, unless
// the server has found that this child never meets the peer. The other side never runs again.
#pragma once

#include <stdint.h>

#include "base/call.h"

// Bit n is set if the parent goes on after the nth fork of start-up.
void fork_start(uint64_t parent_forks);
void fork_checkpoint(void);
void fork_rewind(void);

// fork, and clone without CLONE_THREAD.
long fork_follow(const struct call *call);

long fork_getppid(const struct call *call);

// Whether `pid` is the other side of the latest fork, or the first process of all.
bool fork_has_left(int pid);
