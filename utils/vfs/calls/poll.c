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

static unsigned events_of(int fd, unsigned wanted, struct wait *wait) {
  struct file *file = descriptor_find(fd);
  if (!file || file->flags & O_PATH) return POLLNVAL;
  if (wanted & POLLIN) wait_include(wait, file);
  return (file->kind->poll ? file->kind->poll(file) : ALWAYS_READY) & wanted;
}

struct poll_request {
  struct pollfd *items;
  size_t count;
};

static long scan_poll(void *context, struct wait *wait) {
  const struct poll_request *request = context;
  long ready = 0;
  for (struct pollfd *item = request->items; item < request->items + request->count; item++) {
    unsigned wanted = (unsigned short)item->events | POLLERR | POLLHUP;
    item->revents = (short)(item->fd < 0 ? 0 : events_of(item->fd, wanted, wait));
    ready += item->revents != 0;
  }
  return ready;
}

static long poll_array(long array, unsigned count, struct wait *wait) {
  if (count > descriptors.limit) return -EINVAL;
  size_t bytes = count * sizeof(struct pollfd);
  struct poll_request request = {run_allocate(bytes), count};
  user_read(request.items, array, bytes);
  long result = wait_until(wait, scan_poll, &request);
  user_write(array, request.items, bytes);
  run_free(request.items, bytes);
  return result;
}

// The kernel ignores a timeout that it cannot write back.
static void report_time_left(long timeout, const struct wait *wait, long fraction_unit) {
  if (!timeout) return;
  struct timespec left = clock_timespec(wait->nanoseconds);
  left.tv_nsec /= fraction_unit;
  host_copy((void *)timeout, &left, sizeof left);
}

long sys_poll(const struct call *c) {
  struct wait wait;
  wait_start(&wait, wait_milliseconds(c->arg[2]), 0, 0);
  return poll_array(c->arg[0], c->arg[1], &wait);
}

long sys_ppoll(const struct call *c) {
  struct wait wait;
  wait_start(&wait, wait_read_timeout(c->arg[2]), c->arg[3], c->arg[4]);
  long result = poll_array(c->arg[0], c->arg[1], &wait);
  report_time_left(c->arg[2], &wait, 1);
  return result;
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

static long scan_select(void *context, struct wait *wait) {
  const struct select_request *request = context;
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
      if (!events_of((int)fd, set_events[i / request->words], wait)) continue;
      request->ready[i] |= bits & -bits;
      ready++;
    }
  }
  return ready;
}

static long select_sets(const struct call *c, struct wait *wait) {
  if ((int)c->arg[0] < 0) return -EINVAL;
  struct select_request request = {.count = min_size((int)c->arg[0], descriptors.capacity)};
  request.words = round_up(request.count, 64) / 64;
  size_t set_bytes = request.words * sizeof(uint64_t);
  request.asked = run_new(set_bytes * 2 * SETS);
  request.ready = request.asked + SETS * request.words;
  for (size_t set = 0; set < SETS; set++)
    if (c->arg[1 + set]) user_read(request.asked + set * request.words, c->arg[1 + set], set_bytes);
  long result = wait_until(wait, scan_select, &request);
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
  struct wait wait;
  wait_start(&wait, nanoseconds, 0, 0);
  long result = select_sets(c, &wait);
  report_time_left(c->arg[4], &wait, 1000);
  return result;
}

long sys_pselect6(const struct call *c) {
  long mask[2] = {0};  // Its address and its size.
  if (c->arg[5]) user_read(mask, c->arg[5], sizeof mask);
  struct wait wait;
  wait_start(&wait, wait_read_timeout(c->arg[4]), mask[0], mask[1]);
  long result = select_sets(c, &wait);
  report_time_left(c->arg[4], &wait, 1);
  return result;
}

static long scan_epoll(void *context, struct wait *wait) {
  const struct call *c = context;
  return epoll_collect(file_at(c->arg[0]), c->arg[1], c->arg[2], wait);
}

static long wait_for_epoll(const struct call *c, int64_t nanoseconds, long mask) {
  struct wait wait;
  wait_start(&wait, nanoseconds, mask, c->arg[5]);
  // Unlike poll and select, it lets no signal in unless it sleeps.
  if (!nanoseconds) wait.has_mask = false;
  const struct file *file = file_at(c->arg[0]);
  file_inode(file);
  int capacity = c->arg[2];
  if (capacity <= 0 || capacity > INT32_MAX / (int)sizeof(struct epoll_event)) return -EINVAL;
  if (file->kind != &epoll_kind) return -EINVAL;
  return wait_until(&wait, scan_epoll, (void *)c);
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
