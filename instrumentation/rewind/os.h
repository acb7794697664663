// Small conveniences over raw system calls.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>
#include <time.h>

#define NS_PER_MS 1000000UL
#define NS_PER_SECOND 1000000000UL
#define SIGNAL_BIT(number) (1UL << ((number)-1))

static inline struct timespec os_timespec(uint64_t ns) {
  return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

uint64_t os_now_ns(void);
noreturn void os_exit(int status);

// Both retry after a signal. Reading stops early only at the end of the file or an error.
size_t os_read(int fd, void *buffer, size_t bytes);
bool os_write(int fd, const void *buffer, size_t bytes);

// Applies SIG_BLOCK, SIG_UNBLOCK or SIG_SETMASK, and returns the mask before it.
uint64_t os_change_mask(int how, uint64_t signals);

// Has the kernel kill this process when `parent` ends, or exits now if it already has.
void os_die_with(int parent);

bool os_has_threads(void);
