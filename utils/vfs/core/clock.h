// The time, without a system call wherever the kernel offers a vDSO.
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/nanoseconds.h"

// Not before the checkpoint: until then the host watches the vDSO for the target's own use of it.
void clock_start(void);

// A new reading of the run's clock.
int64_t clock_read(clockid_t clock);

// The run's clock without the real time that has passed since its last reading.
static inline int64_t clock_last_read(clockid_t clock) { return clock_read(clock); }

// The clock that the kernel stamps files with.
static inline struct timespec clock_for_files(void) {
  return ns_to_timespec(clock_read(CLOCK_REALTIME_COARSE));
}

// The clock of the files on the disk.
static inline struct timespec clock_real(void) { return clock_for_files(); }

static inline int64_t clock_nanoseconds(struct timespec time) { return timespec_to_ns(time); }
