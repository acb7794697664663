// The time, without a system call wherever the kernel offers a vDSO.
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND 1000000000L

// Not before the checkpoint: until then the host watches the vDSO for the target's own use of it.
void clock_start(void);
struct timespec clock_read(clockid_t clock);

// The clock that the kernel stamps files with.
static inline struct timespec clock_for_files(void) { return clock_read(CLOCK_REALTIME_COARSE); }

// Saturates after some centuries.
static inline int64_t clock_nanoseconds(struct timespec time) {
  if (time.tv_sec >= INT64_MAX / NANOSECONDS_PER_SECOND) return INT64_MAX;
  return time.tv_sec * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

static inline struct timespec clock_timespec(int64_t nanoseconds) {
  return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND,
                           nanoseconds % NANOSECONDS_PER_SECOND};
}
