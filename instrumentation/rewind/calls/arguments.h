// Copying a call's arguments in and its results out. Each returns 0 or -EFAULT.
#pragma once

#include <errno.h>

#include "vfs/host.h"

static inline long argument_read(void *to, long from, size_t bytes) {
  return host_copy(to, (const void *)from, bytes) ? -EFAULT : 0;
}

static inline long result_write(long to, const void *from, size_t bytes) {
  return host_copy((void *)to, from, bytes) ? -EFAULT : 0;
}

// For a result that the caller may decline with NULL.
static inline long result_offer(long to, const void *from, size_t bytes) {
  return to ? result_write(to, from, bytes) : 0;
}
