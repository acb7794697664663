// Functions that scatter into, or gather from, a list of buffers.

#include <limits.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "rezzan/intercept/landing.h"

// Only for a call that succeeded, so the kernel has read the list.
SPECIALIZED ssize_t check_gathered(const struct iovec *list, size_t count, ssize_t sent) {
  if (sent < 0) return sent;
  check_read(list, count * sizeof *list);
  for (size_t i = 0, left = sent; i < count && left; i++)
    left -= check_sent(list[i].iov_base, min_size(list[i].iov_len, left));
  return sent;
}

// The first buffer of a list that is smaller than it claims.
struct scatter {
  size_t list_count;  // 0 if there is none.
  size_t index;
  size_t offset;  // In the whole transfer.
  struct landing landing;
};

// A list that cannot be read is for the kernel to refuse.
static struct scatter scatter_open(const struct iovec *list, size_t count) {
  if (count <= IOV_MAX && access_is_readable(list, count * sizeof *list)) {
    check_read(list, count * sizeof *list);
    for (size_t i = 0, offset = 0; i < count; offset += list[i++].iov_len) {
      struct landing landing = landing_open(list[i].iov_base, list[i].iov_len);
      if (landing_is_diverted(&landing)) return (struct scatter){count, i, offset, landing};
    }
  }
  return (struct scatter){.landing.room = UNLIMITED};
}

// The list to give to the kernel. `copy` has room for the scatter's `list_count`.
static const struct iovec *scatter_list(const struct scatter *scatter, const struct iovec *list,
                                        struct iovec *copy) {
  if (!scatter->list_count) return list;
  bytes_copy(copy, list, scatter->list_count * sizeof *list);
  copy[scatter->index] = (struct iovec){scatter->landing.start, scatter->landing.size};
  return copy;
}

SPECIALIZED ssize_t scatter_close(const struct scatter *scatter, ssize_t received) {
  LANDING_CLOSE(&scatter->landing,
                received > (ssize_t)scatter->offset ? received - scatter->offset : 0);
  return received;
}

#define SCATTER(name, ...)                                                      \
  {                                                                             \
    struct scatter scatter = scatter_open(list, count);                         \
    struct iovec copy[scatter.list_count + 1];                                  \
    list = scatter_list(&scatter, list, copy);                                  \
    return scatter_close(&scatter, REAL(name)(fd, list, count, ##__VA_ARGS__)); \
  }

#define GATHER(name, ...) \
  { return check_gathered(list, count, REAL(name)(fd, list, count, ##__VA_ARGS__)); }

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

INTERCEPTOR(ssize_t, recvmsg, int fd, struct msghdr *message, int flags) {
  if (!access_is_readable(message, sizeof *message)) return REAL(recvmsg)(fd, message, flags);
  check_write(message, sizeof *message);
  struct msghdr ours = *message;
  struct landing name = landing_open(ours.msg_name, ours.msg_name ? ours.msg_namelen : 0);
  struct landing control = landing_open(ours.msg_control, ours.msg_controllen);
  struct scatter scatter = scatter_open(ours.msg_iov, ours.msg_iovlen);
  struct iovec copy[scatter.list_count + 1];
  ours.msg_iov = (struct iovec *)scatter_list(&scatter, ours.msg_iov, copy);
  ours.msg_name = name.start;
  ours.msg_control = control.start;
  ours.msg_controllen = control.size;

  ssize_t received = REAL(recvmsg)(fd, &ours, flags);
  LANDING_CLOSE(&name, received < 0 ? 0 : ours.msg_namelen);
  LANDING_CLOSE(&control, received < 0 ? 0 : ours.msg_controllen);
  if (received >= 0) {
    message->msg_namelen = ours.msg_namelen;
    message->msg_controllen = ours.msg_controllen;
    message->msg_flags = ours.msg_flags;
  }
  return scatter_close(&scatter, received);
}

INTERCEPTOR(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags) {
  ssize_t sent = REAL(sendmsg)(fd, message, flags);
  if (sent < 0) return sent;
  check_read(message, sizeof *message);
  if (message->msg_name) check_sent(message->msg_name, message->msg_namelen);
  check_sent(message->msg_control, message->msg_controllen);
  return check_gathered(message->msg_iov, message->msg_iovlen, sent);
}
