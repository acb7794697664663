#include "files/wait.h"

#include <poll.h>

#include "base/bytes.h"
#include "core/clock.h"

static struct call_wait first_wait;  // Until the host names one.
struct call_wait *thread_wait = &first_wait;

static int64_t earliest_change;
static unsigned found_events;

// Linux takes a reference when the call begins, so closing the descriptor does not end the wait.
static void hold(struct file *file) {
  if (thread_wait->held) return;
  int fd = (int)current_call->arg[0];
  file_retain(file);
  thread_wait->held = file;
  thread_wait->held_fd = descriptor_find(fd) == file ? fd : -1;
}

void wait_end(void) {
  struct file *file = thread_wait->held;
  thread_wait->held = NULL;
  if (file) file_release(file);
}

static long block(struct file *file, int64_t time_left, int64_t retry_after) {
  if (file) hold(file);
  thread_wait->time_left = time_left;
  thread_wait->retry_after = retry_after;
  return CALL_BLOCKED;
}

static int64_t time_left_of(int64_t timeout) {
  return wait_is_repeat() ? thread_wait->time_left : timeout;
}

long wait_on(struct file *file, int64_t timeout) {
  if (thread_wait->is_interrupted) return timeout == WAIT_FOREVER ? -ERESTARTSYS : -EINTR;
  int64_t time_left = time_left_of(timeout);
  return time_left ? block(file, time_left, WAIT_FOREVER) : -EAGAIN;
}

long file_would_block_for(struct file *file, int64_t delay) {
  long refusal = file_would_block(file);
  if (refusal == CALL_BLOCKED) thread_wait->retry_after = delay;
  return refusal;
}

size_t wait_skip_done(struct io *io) {
  for (size_t left = thread_wait->done; left && io->left;) {
    size_t step = min_size(io_span(io), left);
    io_advance(io, step);
    left -= step;
  }
  return thread_wait->done;
}

long wait_keep_done(size_t done, long refusal) {
  if (refusal != CALL_BLOCKED) return done ? (long)done : refusal;
  thread_wait->done = done;
  return CALL_BLOCKED;
}

struct wait wait_start(int64_t timeout, long mask, size_t mask_bytes) {
  struct wait wait = {.time_left = time_left_of(timeout), .has_mask = mask};
  earliest_change = WAIT_FOREVER;
  found_events = 0;
  if (!mask) return wait;
  if (mask_bytes != sizeof wait.mask) fail(EINVAL);
  user_read(&wait.mask, mask, sizeof wait.mask);
  return wait;
}

int64_t wait_read_timeout(long timeout) {
  if (!timeout) return WAIT_FOREVER;
  struct timespec time;
  user_read(&time, timeout, sizeof time);
  if (!timespec_is_valid(time)) fail(EINVAL);
  return timespec_to_ns(time);
}

void wait_expect(int64_t delay) {
  if (delay < earliest_change) earliest_change = delay;
}

unsigned wait_note_events(unsigned events) {
  found_events |= events;
  return events;
}

bool wait_found_at_most_room(void) {
  return !(found_events & ~(POLLOUT | POLLWRNORM | POLLWRBAND));
}

long wait_finish(const struct wait *wait, long ready) {
  if (ready) return ready;
  if (thread_wait->is_interrupted) return -EINTR;
  // Even with no time to wait, a mask of its own lets pending signals in.
  if (!wait->time_left && (!wait->has_mask || wait_is_repeat())) return 0;
  thread_wait->has_mask = wait->has_mask;
  thread_wait->mask = wait->mask;
  return block(wait->instance, wait->time_left, earliest_change);
}
