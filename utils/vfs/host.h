// What the VFS needs from the program that embeds it: the rewind runtime, or a test.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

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
// Sends SIGIO to the process.
void host_signal_io(void);

// The signals that are pending for the calling thread, and the first of them that is `wanted`,
// which this dequeues. It returns false if there is none.
uint64_t host_pending_signals(void);
bool host_take_signal(uint64_t wanted, siginfo_t *info);

// The run's clock, in nanoseconds. The first takes a new reading, which is a draw.
int64_t host_clock(clockid_t clock);
int64_t host_clock_as_last_read(clockid_t clock);

// The id of the thread after this one, of the first after 0, and 0 after the last.
int host_next_thread(int id);

// The name of the thread with this id, or NULL if there is none. Only one that exists is renamed.
const char *host_thread_name(int id);
void host_rename_thread(int id, const char *name, size_t length);
