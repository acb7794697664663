// Calls that cannot go on yet.
//
// The VFS never waits. A handler returns CALL_BLOCKED, and the host repeats the whole call after
// any other call, at its deadline, or to interrupt it. So a handler changes nothing before it
// blocks, except for progress that it records here. Times are in nanoseconds, or WAIT_FOREVER.
#pragma once

#include "files/file.h"

static inline bool wait_is_repeat(void) { return thread_wait->is_repeat; }

// Blocks on `file`, which stays open until the call ends. Returns CALL_BLOCKED; -EAGAIN once
// `timeout` has passed since the first try; or the error for an interrupted call.
long wait_on(struct file *file, int64_t timeout);

// For a call that finds nothing to do yet.
static inline long file_would_block(struct file *file) {
  return file->flags & O_NONBLOCK ? -EAGAIN : wait_on(file, WAIT_FOREVER);
}

// The same for a timer, which will have something after `delay`.
long file_would_block_for(struct file *file, int64_t delay);

// Moves `io` past what earlier tries have transferred, and returns how much that is.
size_t wait_skip_done(struct io *io);

// The result of a transfer that stops after `done` bytes in all, for which wait_on gave `refusal`.
long wait_keep_done(size_t done, long refusal);

// Of poll, select or epoll_wait.
struct wait {
  int64_t time_left;
  bool has_mask;
  uint64_t mask;
  struct file *instance;  // Of epoll, or NULL.
};

// `mask` is the target's pointer, and may be 0.
struct wait wait_start(int64_t timeout, long mask, size_t mask_bytes);

// Reads a timespec of the target's, or WAIT_FOREVER for NULL.
int64_t wait_read_timeout(long timeout);

static inline int64_t wait_milliseconds(int milliseconds) {
  return milliseconds < 0 ? WAIT_FOREVER : milliseconds * 1000000L;
}

// A file that is being polled will be ready after `delay`.
void wait_expect(int64_t delay);

// The call will report these events, which this returns.
unsigned wait_note_events(unsigned events);

// Whether the latest poll has reported nothing, or only that files can be written to.
bool wait_found_at_most_room(void);

// The result of a call that has polled its files since wait_start, and found `ready` of them.
long wait_finish(const struct wait *wait, long ready);

// Lets go of what the thread's blocked call holds.
void wait_end(void);
