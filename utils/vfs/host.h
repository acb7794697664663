// What the VFS needs from the program that embeds it: the rewind runtime, or a test.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Zeroed private pages that no rewind touches, or NULL. They count against the user's -m limit.
void *host_map(size_t bytes);
void host_unmap(void *address, size_t bytes);

// Copies to or from the target's memory, stopping at a fault. Returns the bytes not copied.
size_t host_copy(void *to, const void *from, size_t bytes);

// Sends a signal to the calling thread, as the kernel does with SIGPIPE.
void host_raise(int signal_number);

// A signal has ended a wait under `mask`. If the host holds its handler back until the call
// returns, it must run it under that mask. False if it cannot.
bool host_deliver_under(uint64_t mask);
