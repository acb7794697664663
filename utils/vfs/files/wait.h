// Waiting, for poll, select and epoll_wait.
//
// Nothing in the process can happen while its one thread waits, so only the clock, a timerfd or a
// signal can end a wait. One that none of these is sure to end bails.
#pragma once

#include "core/quota.h"
#include "files/file.h"

#define WAIT_FOREVER (-1)

struct wait {
  int64_t nanoseconds;  // Left, or WAIT_FOREVER.
  bool has_mask;
  uint64_t mask;
  size_t notifier_count;
  struct file *notifiers[QUOTA_KERNEL_FILES];
};

// `mask` is the target's pointer, and may be 0.
void wait_start(struct wait *wait, int64_t nanoseconds, long mask, size_t mask_bytes);

// Reads a timespec of the target's, or WAIT_FOREVER for NULL.
int64_t wait_read_timeout(long timeout);

static inline int64_t wait_milliseconds(int milliseconds) {
  return milliseconds < 0 ? WAIT_FOREVER : milliseconds * 1000000L;
}

// The wait also ends when `file` becomes readable, if the kernel can make it so.
void wait_include(struct wait *wait, struct file *file);

// Repeats `scan` until it returns something other than 0, or the time is up.
long wait_until(struct wait *wait, long (*scan)(void *context, struct wait *wait), void *context);
