#include "rezzan/intercept/scatter.h"

#include <errno.h>

// Any other list is for the kernel to refuse.
static bool check_list(const struct iovec *list, size_t count) {
  if (count > IOV_MAX) return false;
  check_offered(list, count * sizeof *list, ACCESS_READ);
  if (!access_is_readable(list, count * sizeof *list)) return false;
  for (size_t i = 0; i < count; i++)
    if ((ssize_t)list[i].iov_len < 0) return false;
  return true;
}

ssize_t check_gathered(int fd, const struct iovec *list, size_t count, ssize_t sent) {
  if ((sent < 0 && errno != EFAULT) || !check_list(list, count)) return sent;
  // After an EFAULT, any of the buffers may be the cause.
  for (size_t i = 0, left = sent; i < count && left; i++) {
    size_t size = min_size(list[i].iov_len, left);
    check_sent(fd, list[i].iov_base, size, sent < 0 ? sent : (ssize_t)size);
    if (sent > 0) left -= size;
  }
  return sent;
}

static void divert(struct scatter *scatter, size_t index) {
  struct iovec *copy = (struct iovec *)memory_map(scatter->count * sizeof *copy);
  if (!copy) {
    landing_deliver(&scatter->landing, 0);
    scatter->landing.room = UNLIMITED;
    return;
  }
  bytes_copy(copy, scatter->list, scatter->count * sizeof *copy);
  copy[index] = (struct iovec){scatter->landing.start, scatter->landing.size};
  scatter->list = copy;
}

struct scatter scatter_open(const struct iovec *list, size_t count) {
  struct scatter scatter = {list, count, .landing.room = UNLIMITED};
  if (!check_list(list, count)) return scatter;
  for (size_t i = 0; i < count; scatter.offset += list[i++].iov_len) {
    if (is_past_user_space(list[i].iov_base, list[i].iov_len)) break;
    scatter.landing = landing_open(list[i].iov_base, list[i].iov_len);
    if (!landing_is_diverted(&scatter.landing)) continue;
    divert(&scatter, i);
    break;
  }
  return scatter;
}

ssize_t scatter_close(const struct scatter *scatter, ssize_t received) {
  if (!landing_is_diverted(&scatter->landing)) return received;
  memory_unmap((uintptr_t)scatter->list, scatter->count * sizeof *scatter->list);
  landing_deliver(&scatter->landing,
                  received > (ssize_t)scatter->offset ? received - scatter->offset : 0);
  return received;
}

#define SCATTER(name, ...)                                                              \
  {                                                                                     \
    struct scatter scatter = scatter_open(list, count);                                 \
    return scatter_close(&scatter, REAL(name)(fd, scatter.list, count, ##__VA_ARGS__)); \
  }

#define GATHER(name, ...) \
  { return check_gathered(fd, list, count, REAL(name)(fd, list, count, ##__VA_ARGS__)); }

#define LIST int fd, const struct iovec *list, int count

// clang-format off
#define VECTOR_CALLS(verb, BODY)                                                                  \
  INTERCEPTOR(ssize_t, verb##v, LIST) BODY(verb##v)                                               \
  INTERCEPTOR(ssize_t, p##verb##v, LIST, off_t at) BODY(p##verb##v, at)                           \
  INTERCEPTOR(ssize_t, p##verb##v64, LIST, off_t at) BODY(p##verb##v64, at)                       \
  INTERCEPTOR(ssize_t, p##verb##v2, LIST, off_t at, int how) BODY(p##verb##v2, at, how)           \
  INTERCEPTOR(ssize_t, p##verb##v64v2, LIST, off_t at, int how) BODY(p##verb##v64v2, at, how)
// clang-format on

VECTOR_CALLS(read, SCATTER)
VECTOR_CALLS(write, GATHER)

INTERCEPTOR(ssize_t, process_vm_readv, pid_t pid, const struct iovec *list, size_t count,
            const struct iovec *remote, size_t remote_count, unsigned long flags) {
  check_list(remote, remote_count);
  struct scatter scatter = scatter_open(list, count);
  return scatter_close(
      &scatter, REAL(process_vm_readv)(pid, scatter.list, count, remote, remote_count, flags));
}

INTERCEPTOR(ssize_t, process_vm_writev, pid_t pid, const struct iovec *list, size_t count,
            const struct iovec *remote, size_t remote_count, unsigned long flags) {
  check_list(remote, remote_count);
  return check_gathered(-1, list, count,
                        REAL(process_vm_writev)(pid, list, count, remote, remote_count, flags));
}
