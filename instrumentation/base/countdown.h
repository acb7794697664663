// The arithmetic that interval timers, POSIX timers and timerfd share.
#pragma once

#include "base/nanoseconds.h"

struct countdown {
  int64_t due;  // On the timer's own clock, or 0 if it is not armed.
  int64_t interval;
};

static inline bool countdown_setting_is_valid(const struct itimerspec *setting) {
  return timespec_is_valid(setting->it_value) && timespec_is_valid(setting->it_interval);
}

// `origin` is what the setting's value counts from: the present, or 0 if it is absolute.
static inline struct countdown countdown_from(const struct itimerspec *setting, int64_t origin) {
  int64_t value = timespec_to_ns(setting->it_value);
  return (struct countdown){value ? ns_add(origin, value) : 0,
                            timespec_to_ns(setting->it_interval)};
}

static inline int64_t countdown_left(const struct countdown *countdown, int64_t now) {
  return countdown->due ? ns_until(countdown->due, now) : INT64_MAX;
}

// Returns how often it has expired by `now`, and moves on to the next time.
static inline uint64_t countdown_expire(struct countdown *countdown, int64_t now) {
  if (!countdown->due || countdown->due > now) return 0;
  int64_t late = now - countdown->due, interval = countdown->interval;
  countdown->due = interval ? ns_add(now - late % interval, interval) : 0;
  return interval ? 1 + late / interval : 1;
}

// Comes after countdown_expire.
static inline struct itimerspec countdown_setting(const struct countdown *countdown, int64_t now) {
  return (struct itimerspec){.it_interval = ns_to_timespec(countdown->interval),
                             .it_value = ns_to_timespec(countdown->due ? countdown->due - now : 0)};
}
