// poll, select and epoll_wait.

#include <poll.h>
#include <sys/time.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "core/clock.h"
#include "core/words.h"
#include "files/epoll.h"
#include "files/wait.h"

enum { ALWAYS_READY = POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM };

static unsigned events_of(int fd, unsigned wanted) {
  struct file *file = descriptor_find(fd);
  if (!file || file->flags & O_PATH) return wait_note_events(POLLNVAL);
  return wait_note_events((file->kind->poll ? file->kind->poll(file) : ALWAYS_READY) & wanted);
}

static long poll_array(long array, unsigned count, const struct wait *wait) {
  if (count > descriptors.limit) return -EINVAL;
  size_t bytes = count * sizeof(struct pollfd);
  struct pollfd *items = run_allocate(bytes);
  user_read(items, array, bytes);
  long ready = 0;
  for (struct pollfd *item = items; item < items + count; item++) {
    unsigned wanted = (unsigned short)item->events | POLLERR | POLLHUP;
    item->revents = (short)(item->fd < 0 ? 0 : events_of(item->fd, wanted));
    ready += item->revents != 0;
  }
  long result = wait_finish(wait, ready);
  if (result != CALL_BLOCKED) user_write(array, items, bytes);
  run_free(items, bytes);
  return result;
}

// Returns `result`. The kernel ignores a timeout that it cannot write back.
static long report_time_left(long result, long timeout, const struct wait *wait, long unit) {
  if (!timeout || result == CALL_BLOCKED || wait->time_left == WAIT_FOREVER) return result;
  struct timespec left = ns_to_timespec(wait->time_left);
  left.tv_nsec /= unit;
  host_copy((void *)timeout, &left, sizeof left);
  return result;
}

long sys_poll(const struct call *c) {
  struct wait wait = wait_start(wait_milliseconds(c->arg[2]), 0, 0);
  return poll_array(c->arg[0], c->arg[1], &wait);
}

long sys_ppoll(const struct call *c) {
  struct wait wait = wait_start(wait_read_timeout(c->arg[2]), c->arg[3], c->arg[4]);
  return report_time_left(poll_array(c->arg[0], c->arg[1], &wait), c->arg[2], &wait, 1);
}

enum { SETS = 3 };

static const unsigned set_events[SETS] = {
    POLLIN | POLLRDNORM | POLLRDBAND | POLLHUP | POLLERR,
    POLLOUT | POLLWRNORM | POLLWRBAND | POLLERR,
    POLLPRI,
};

struct select_request {
  size_t count, words;
  uint64_t *asked, *ready;  // SETS sets of `words` each.
};

static long scan_select(const struct select_request *request) {
  long ready = 0;
  for (size_t i = 0; i < SETS * request->words; i++) {
    request->ready[i] = 0;
    for (uint64_t bits = request->asked[i]; bits; bits &= bits - 1) {
      size_t fd = i % request->words * 64 + __builtin_ctzl(bits);
      if (fd >= request->count) break;
      // The kernel ignores numbers beyond its table, which starts with 64 and never shrinks.
      if (!descriptor_find((long)fd) && fd >= 64)
        bail(WHY_CALL, "select names a high closed descriptor");
      if (file_or_path_at((long)fd)->flags & O_PATH)
        bail(WHY_CALL, "kernels differ on select with O_PATH");
      if (!events_of((int)fd, set_events[i / request->words])) continue;
      request->ready[i] |= bits & -bits;
      ready++;
    }
  }
  return ready;
}

static long select_sets(const struct call *c, const struct wait *wait) {
  if ((int)c->arg[0] < 0) return -EINVAL;
  struct select_request request = {.count = min_size((int)c->arg[0], descriptors.reach)};
  request.words = round_up(request.count, 64) / 64;
  size_t set_bytes = request.words * sizeof(uint64_t);
  request.asked = run_new(set_bytes * 2 * SETS);
  request.ready = request.asked + SETS * request.words;
  for (size_t set = 0; set < SETS; set++)
    if (c->arg[1 + set]) user_read(request.asked + set * request.words, c->arg[1 + set], set_bytes);
  long result = wait_finish(wait, scan_select(&request));
  for (size_t set = 0; result >= 0 && set < SETS; set++)
    if (c->arg[1 + set])
      user_write(c->arg[1 + set], request.ready + set * request.words, set_bytes);
  run_free(request.asked, set_bytes * 2 * SETS);
  return result;
}

long sys_select(const struct call *c) {
  int64_t nanoseconds = WAIT_FOREVER;
  if (c->arg[4]) {
    struct timeval time;
    user_read(&time, c->arg[4], sizeof time);
    struct timespec exact = {time.tv_sec + time.tv_usec / 1000000, time.tv_usec % 1000000 * 1000};
    nanoseconds = wait_read_timeout((long)&exact);
  }
  struct wait wait = wait_start(nanoseconds, 0, 0);
  return report_time_left(select_sets(c, &wait), c->arg[4], &wait, NS_PER_US);
}

long sys_pselect6(const struct call *c) {
  long mask[2] = {0};  // Its address and its size.
  if (c->arg[5]) user_read(mask, c->arg[5], sizeof mask);
  struct wait wait = wait_start(wait_read_timeout(c->arg[4]), mask[0], mask[1]);
  return report_time_left(select_sets(c, &wait), c->arg[4], &wait, 1);
}

static long wait_for_epoll(const struct call *c, int64_t nanoseconds, long mask) {
  struct wait wait = wait_start(nanoseconds, mask, c->arg[5]);
  // Unlike poll and select, it lets no signal in unless it sleeps.
  if (!nanoseconds) wait.has_mask = false;
  wait.instance = file_at(c->arg[0]);
  file_inode(wait.instance);
  int capacity = c->arg[2];
  if (capacity <= 0 || capacity > INT32_MAX / (int)sizeof(struct epoll_event)) return -EINVAL;
  if (wait.instance->kind != &epoll_kind) return -EINVAL;
  return wait_finish(&wait, epoll_collect(wait.instance, c->arg[1], capacity));
}

long sys_epoll_wait(const struct call *c) {
  return wait_for_epoll(c, wait_milliseconds(c->arg[3]), 0);
}

long sys_epoll_pwait(const struct call *c) {
  return wait_for_epoll(c, wait_milliseconds(c->arg[3]), c->arg[4]);
}

long sys_epoll_pwait2(const struct call *c) {
  return wait_for_epoll(c, wait_read_timeout(c->arg[3]), c->arg[4]);
}
