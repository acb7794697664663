// Times and durations as whole numbers.
#pragma once

#include <stdint.h>
#include <time.h>

enum { MS_PER_SECOND = 1000, NS_PER_MS = 1000000 };

static inline uint64_t timespec_ns(struct timespec time) {
  return (uint64_t)time.tv_sec * MS_PER_SECOND * NS_PER_MS + time.tv_nsec;
}

static inline uint64_t monotonic_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return timespec_ns(now) / NS_PER_MS;
}
