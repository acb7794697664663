// Times as signed nanoseconds. Like the kernel's, they saturate after some centuries.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_SECOND 1000000000L
#define NS_PER_MS 1000000L
#define NS_PER_US 1000L

static inline bool timespec_is_valid(struct timespec time) {
  return time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < NS_PER_SECOND;
}

static inline int64_t timespec_to_ns(struct timespec time) {
  if (time.tv_sec >= INT64_MAX / NS_PER_SECOND) return INT64_MAX;
  return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline struct timespec ns_to_timespec(int64_t ns) {
  return (struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND};
}

static inline int64_t timeval_to_ns(struct timeval time) {
  return timespec_to_ns((struct timespec){time.tv_sec, time.tv_usec * NS_PER_US});
}

static inline struct timeval ns_to_timeval(int64_t ns) {
  return (struct timeval){ns / NS_PER_SECOND, ns % NS_PER_SECOND / NS_PER_US};
}

static inline int64_t ns_min(int64_t a, int64_t b) { return a < b ? a : b; }

// INT64_MAX means never, and stays so.
static inline int64_t ns_add(int64_t time, int64_t delay) {
  int64_t sum;
  return time == INT64_MAX || delay == INT64_MAX || __builtin_add_overflow(time, delay, &sum)
             ? INT64_MAX
             : sum;
}

// The time from `now` until `due`, or 0 if that is past.
static inline int64_t ns_until(int64_t due, int64_t now) {
  if (due == INT64_MAX) return INT64_MAX;
  return due > now ? due - now : 0;
}
