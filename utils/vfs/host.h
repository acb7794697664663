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

// Fills the target's memory with the run's random bytes. Returns the bytes not filled, as above.
size_t host_random(void *to, size_t bytes);

// Before the checkpoint: whether all runs may share a draw.
bool host_may_draw(void);

// Writes what /proc/self/maps would hold in a fresh process, and returns its length: 0 if it cannot
// or the text does not fit.
size_t host_describe_mappings(char *buffer, size_t capacity);

// Sends a signal to the calling thread, as the kernel does with SIGPIPE.
void host_raise(int signal_number);

// A signal has ended a wait under `mask`. If the host holds its handler back until the call
// returns, it must run it under that mask. False if it cannot.
bool host_deliver_under(uint64_t mask);
