// Open files that stand for a real descriptor.
#pragma once

#include "files/file.h"

// Inherited, and leading out of the process. Writes are held until the run counts.
extern const struct file_kind outside_kind;

// A timerfd or signalfd. It lasts no longer than the run.
extern const struct file_kind notifier_kind;

// Moves data with SYS_pread64 or SYS_pwrite64.
long real_transfer(long number, int real_fd, struct io *io);

// Opens a file in /proc or /sys for reading, until the end of the run at the latest.
struct file *real_open_live(struct inode *inode, int flags);

// Comes before a call that makes a real descriptor for real_adopt.
void real_reserve(void);
void real_adopt(struct file *file, long real_fd);

// Waits until a notifier's state may have changed, for at most `nanoseconds` unless that is
// negative. `files` may be empty, and `mask` NULL. Returns 0 or -EINTR.
long real_wait(struct file *const *files, size_t count, int64_t nanoseconds, const uint64_t *mask);

void real_commit(void);
void real_rewind(void);
