#include "files/real.h"

#include <linux/magic.h>
#include <poll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "core/quota.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"

static int open_fds[QUOTA_KERNEL_FILES];
static size_t open_count;

void real_reserve(void) {
  require_input();
  if (open_count == QUOTA_KERNEL_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d open kernel files", QUOTA_KERNEL_FILES);
}

void real_adopt(struct file *file, long real_fd) {
  if (real_fd == -EMFILE) bail(WHY_QUOTA, "no descriptor is left for the VFS");
  if (real_fd < 0) fail((int)-real_fd);
  file->real_fd = open_fds[open_count++] = disk_make_private(real_fd);
}

static void close_real(struct file *file) {
  kernel(SYS_close, file->real_fd);
  for (size_t i = 0; i < open_count; i++)
    if (open_fds[i] == file->real_fd) open_fds[i] = open_fds[--open_count];
}

static unsigned real_poll(struct file *file) {
  struct pollfd request = {.fd = file->real_fd, .events = POLLIN | POLLOUT | POLLPRI | POLLRDNORM};
  kernel(SYS_poll, &request, 1, 0);
  return (unsigned short)request.revents;
}

static bool is_running_timer(struct file *file) {
  struct itimerspec timer = {0};
  kernel(SYS_timerfd_gettime, file->real_fd, &timer);
  return timer.it_value.tv_sec || timer.it_value.tv_nsec || real_poll(file);
}

long real_wait(struct file *const *files, size_t count, int64_t nanoseconds, const uint64_t *mask) {
  struct pollfd requests[QUOTA_KERNEL_FILES];
  bool will_end = nanoseconds >= 0;
  for (size_t i = 0; i < count; i++) {
    requests[i] = (struct pollfd){.fd = files[i]->real_fd, .events = POLLIN};
    will_end = will_end || is_running_timer(files[i]);
  }
  // An endless wait is still tried for an instant: `mask` may let in a signal that is pending.
  struct timespec timeout = ns_to_timespec(nanoseconds < 0 ? 0 : nanoseconds);
  const struct timespec *limit = will_end && nanoseconds < 0 ? NULL : &timeout;
  if (kernel(SYS_ppoll, requests, count, limit, mask, sizeof *mask) != -EINTR) {
    if (!will_end) bail(WHY_OUTSIDE, "the run waits for an event from outside");
    return 0;
  }
  if (mask && !host_deliver_under(*mask))
    bail(WHY_SIGNAL, "a signal ends a wait with its own signal mask");
  return -EINTR;
}

// The real descriptor never blocks.
static long notifier_read(struct file *file, struct io *io) {
  size_t span = io->left ? io_span(io) : 0;
  if (span != io->left) bail(WHY_CALL, "the run scatters a read of a timerfd or signalfd");
  for (;;) {
    long result = kernel(SYS_read, file->real_fd, io->cursor, span);
    if (result != -EAGAIN || file->flags & O_NONBLOCK) return result;
    if (real_wait(&file, 1, -1, NULL))
      bail(WHY_SIGNAL, "a signal interrupts the read of a timerfd");
  }
}

const struct file_kind notifier_kind = {
    .read = notifier_read, .poll = real_poll, .release = close_real};

void real_rewind(void) {
  while (open_count) kernel(SYS_close, open_fds[--open_count]);
}
