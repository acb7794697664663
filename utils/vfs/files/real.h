// Open files that stand for a real descriptor.
#pragma once

#include "files/file.h"

// A timerfd or signalfd. It lasts no longer than the run.
extern const struct file_kind notifier_kind;

// Comes before a call that makes a real descriptor for real_adopt.
void real_reserve(void);
void real_adopt(struct file *file, long real_fd);

// Waits until a notifier's state may have changed, for at most `nanoseconds` unless that is
// negative. `files` may be empty, and `mask` NULL. Returns 0 or -EINTR.
long real_wait(struct file *const *files, size_t count, int64_t nanoseconds, const uint64_t *mask);

void real_rewind(void);
