// Small conveniences over raw system calls.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "base/nanoseconds.h"

#define SIGNAL_BIT(number) (1UL << ((number)-1))

uint64_t os_now_ns(void);
noreturn void os_exit(int status);

// Both retry after a signal. Reading stops early only at the end of the file or an error.
size_t os_read(int fd, void *buffer, size_t bytes);
bool os_write(int fd, const void *buffer, size_t bytes);

// Applies SIG_BLOCK, SIG_UNBLOCK or SIG_SETMASK, and returns the mask before it.
uint64_t os_change_mask(int how, uint64_t signals);

// Has the kernel kill this process when `parent` ends, or exits now if it already has.
void os_die_with(int parent);

// Changes a futex in shared memory, and wakes the process that waits on it.
void os_ring(_Atomic uint32_t *bell);

// Whether the kernel lets programs use wrfsbase and its kin.
bool os_can_write_bases(void);

// Notes the auxiliary vector, which follows the environment that the loader passes.
void os_start(char **envp);

// 0 if the vector has no such entry.
uint64_t os_auxiliary_value(uint64_t type);
