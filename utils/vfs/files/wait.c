#include "files/wait.h"

#include <signal.h>

#include "core/clock.h"
#include "files/real.h"

void wait_start(struct wait *wait, int64_t nanoseconds, long mask, size_t mask_bytes) {
  require_run();
  wait->nanoseconds = nanoseconds;
  wait->has_mask = mask;
  if (!mask) return;
  if (mask_bytes != sizeof wait->mask) fail(EINVAL);
  user_read(&wait->mask, mask, sizeof wait->mask);
}

int64_t wait_read_timeout(long timeout) {
  if (!timeout) return WAIT_FOREVER;
  struct timespec time;
  user_read(&time, timeout, sizeof time);
  if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= NANOSECONDS_PER_SECOND) fail(EINVAL);
  return clock_nanoseconds(time);
}

void wait_include(struct wait *wait, struct file *file) {
  if (file->kind != &notifier_kind) return;
  for (size_t i = 0; i < wait->notifier_count; i++)
    if (wait->notifiers[i] == file) return;
  wait->notifiers[wait->notifier_count++] = file;
}

static long sleep_once(struct wait *wait) {
  int64_t start = clock_nanoseconds(clock_read(CLOCK_MONOTONIC));
  long result = real_wait(wait->notifiers, wait->notifier_count, wait->nanoseconds,
                          wait->has_mask ? &wait->mask : NULL);
  int64_t slept = clock_nanoseconds(clock_read(CLOCK_MONOTONIC)) - start;
  if (wait->nanoseconds != WAIT_FOREVER)
    wait->nanoseconds = slept < wait->nanoseconds ? wait->nanoseconds - slept : 0;
  return result;
}

long wait_until(struct wait *wait, long (*scan)(void *context, struct wait *wait), void *context) {
  // Even without a wait, a mask of its own lets pending signals in.
  for (bool must_sleep = wait->has_mask;; must_sleep = false) {
    wait->notifier_count = 0;
    long result = scan(context, wait);
    if (result || (!wait->nanoseconds && !must_sleep)) return result;
    result = sleep_once(wait);
    if (result) return result;
  }
}
