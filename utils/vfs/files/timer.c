#include "files/timer.h"

#include <poll.h>

#include "base/countdown.h"
#include "files/epoll.h"
#include "files/wait.h"

struct timer {
  clockid_t clock;
  struct countdown countdown;
  uint64_t expirations;  // Since the last read.
};

void timer_initialize(struct inode *inode, clockid_t clock) {
  inode->timer = run_new(sizeof *inode->timer);
  inode->timer->clock = clock;
}

// Counts what has expired, and returns the present. A thread that is merely tried again has not
// asked for the time, so no real time enters the run through it.
static int64_t catch_up(struct inode *inode) {
  struct timer *timer = inode->timer;
  if (!timer->countdown.due) return 0;
  int64_t now = wait_is_repeat() ? host_clock_as_last_read(timer->clock) : host_clock(timer->clock);
  uint64_t expirations = countdown_expire(&timer->countdown, now);
  if (expirations && !timer->expirations) epoll_wake(inode, POLLIN);
  timer->expirations += expirations;
  return now;
}

struct itimerspec timer_setting(struct inode *inode) {
  int64_t now = catch_up(inode);
  return countdown_setting(&inode->timer->countdown, now);
}

void timer_set(struct inode *inode, const struct itimerspec *setting, bool is_absolute) {
  struct timer *timer = inode->timer;
  require_draw();
  timer->countdown = countdown_from(setting, is_absolute ? 0 : host_clock(timer->clock));
  timer->expirations = 0;
}

static long timer_read(struct file *file, struct io *io) {
  struct timer *timer = file->inode->timer;
  if (io->left < sizeof timer->expirations) return -EINVAL;
  int64_t now = catch_up(file->inode);
  uint64_t count = timer->expirations;
  if (!count) return file_would_block_for(file, countdown_left(&timer->countdown, now));
  timer->expirations = 0;
  return io_put(io, &count, sizeof count) == sizeof count ? (long)sizeof count : -EFAULT;
}

static unsigned timer_poll(struct file *file) {
  const struct timer *timer = file->inode->timer;
  int64_t now = catch_up(file->inode);
  if (timer->expirations) return POLLIN;
  wait_expect(countdown_left(&timer->countdown, now));
  return 0;
}

static void timer_release(struct file *file) {
  run_free(file->inode->timer, sizeof *file->inode->timer);
}

const struct file_kind timer_kind = {
    .read = timer_read, .poll = timer_poll, .release = timer_release};
