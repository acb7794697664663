// The clocks that files go by.
#pragma once

#include "base/nanoseconds.h"
#include "core/outcome.h"
#include "host.h"

// The run's clock. Like the kernel's coarse one, it may lag behind a new reading.
static inline struct timespec clock_for_files(void) {
  return ns_to_timespec(host_clock_as_last_read(CLOCK_REALTIME));
}

// The clock of the files on the disk.
static inline struct timespec clock_real(void) {
  struct timespec time = {0};
  kernel(SYS_clock_gettime, CLOCK_REALTIME_COARSE, &time);
  return time;
}
