// Receiving from sockets, and sending whole messages.

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/syscall.h"
#include "rezzan/intercept/scatter.h"
#include "rezzan/intercept/table.h"

static int socket_option(int fd, int option) {
  int value = -1;
  socklen_t size = sizeof value;
  raw_syscall(SYS_getsockopt, fd, SOL_SOCKET, option, &value, &size);
  return value;
}

// On TCP, MSG_TRUNC throws the data away and leaves the buffer alone. A sandbox may forbid
// the question, and a miss is better than a false report.
static bool discards(int fd, int flags) {
  if ((flags & (MSG_TRUNC | MSG_ERRQUEUE)) != MSG_TRUNC) return false;
  if (memory_is_sandboxed) return true;
  if (socket_option(fd, SO_TYPE) != SOCK_STREAM) return false;
  int protocol = socket_option(fd, SO_PROTOCOL);
  return protocol == IPPROTO_TCP || protocol == IPPROTO_MPTCP;
}

// The body of a function that fills `to`; `call` uses `data` for the buffer and its size.
#define RECEIVE(limit, sender, sender_size, call)                                     \
  {                                                                                   \
    fortify(to, size, limit, NARROW);                                                 \
    struct landing data = landing_open_for(to, size, discards(fd, flags) ? 0 : size); \
    struct landing name = landing_open_sized(sender, sender_size);                    \
    ssize_t result = call;                                                            \
    LANDING_CLOSE(&name, result < 0 ? 0 : *(socklen_t *)(sender_size));               \
    LANDING_CLOSE(&data, result < 0 ? 0 : result);                                    \
    return result;                                                                    \
  }

#define RECEIVE_DATA(limit) \
  RECEIVE(limit, NULL, &(socklen_t){0}, REAL(recv)(fd, data.start, data.size, flags))

#define RECEIVE_FROM(limit)                                                               \
  RECEIVE(limit, sender.__sockaddr__, sender_size,                                        \
          REAL(recvfrom)(fd, data.start, data.size, flags, (struct sockaddr *)name.start, \
                         sender_size))

// clang-format off
INTERCEPTOR(ssize_t, recv, int fd, void *to, size_t size, int flags) RECEIVE_DATA(UNLIMITED)
INTERCEPTOR(ssize_t, __recv_chk, int fd, void *to, size_t size, size_t limit, int flags)
RECEIVE_DATA(limit)
INTERCEPTOR(ssize_t, recvfrom, int fd, void *to, size_t size, int flags, __SOCKADDR_ARG sender,
            socklen_t *sender_size)
RECEIVE_FROM(UNLIMITED)
INTERCEPTOR(ssize_t, __recvfrom_chk, int fd, void *to, size_t size, size_t limit, int flags,
            __SOCKADDR_ARG sender, socklen_t *sender_size)
RECEIVE_FROM(limit)
    // clang-format on

    // Where the parts of one message go.
    struct receipt {
  struct landing name, control;
  struct scatter data;
};

// Points `header`, a copy of the program's, to the landings. Returns whether there are any.
static bool receipt_open(struct receipt *it, struct msghdr *header, bool keeps_data) {
  it->name = landing_open(header->msg_name, header->msg_namelen);
  it->control = landing_open(header->msg_control, header->msg_controllen);
  it->data = scatter_open(header->msg_iov, keeps_data ? header->msg_iovlen : 0);
  header->msg_name = it->name.start;
  header->msg_control = it->control.start;
  header->msg_controllen = it->control.size;
  header->msg_iov = (struct iovec *)it->data.list;
  return landing_is_diverted(&it->name) || landing_is_diverted(&it->control) ||
         landing_is_diverted(&it->data.landing);
}

static ssize_t receipt_close(const struct receipt *it, const struct msghdr *header,
                             struct msghdr *message, ssize_t received) {
  LANDING_CLOSE(&it->name, received < 0 ? 0 : header->msg_namelen);
  LANDING_CLOSE(&it->control, received < 0 ? 0 : header->msg_controllen);
  if (received >= 0) {
    message->msg_namelen = header->msg_namelen;
    message->msg_controllen = header->msg_controllen;
    message->msg_flags = header->msg_flags;
  }
  return scatter_close(&it->data, received);
}

INTERCEPTOR(ssize_t, recvmsg, int fd, struct msghdr *message, int flags) {
  UPDATES(message);
  if (!access_is_readable(message, sizeof *message)) return REAL(recvmsg)(fd, message, flags);
  struct msghdr header = *message;
  struct receipt receipt;
  if (!receipt_open(&receipt, &header, !discards(fd, flags)))
    return REAL(recvmsg)(fd, message, flags);
  return receipt_close(&receipt, &header, message, REAL(recvmsg)(fd, &header, flags));
}

static bool needs_landings(const struct mmsghdr *list, size_t count, bool keeps_data) {
  for (size_t i = 0; i < count; i++) {
    struct msghdr header = list[i].msg_hdr;
    struct receipt receipt;
    if (!receipt_open(&receipt, &header, keeps_data)) continue;
    receipt_close(&receipt, &header, NULL, -1);
    return true;
  }
  return false;
}

// The kernel looks at a header only when it comes to receive into it.
INTERCEPTOR(int, recvmmsg, int fd, struct mmsghdr *list, unsigned count, int flags,
            struct timespec *timeout) {
  UPDATES(timeout);
  size_t room = list ? access_room(list, count * sizeof *list) : 0, valid = room / sizeof *list;
  bool keeps_data = !discards(fd, flags);
  size_t scratch_bytes = valid * (sizeof *list + sizeof(struct receipt));
  struct mmsghdr *headers = NULL;
  if (valid == count && access_is_readable(list, room) && needs_landings(list, valid, keeps_data))
    headers = (struct mmsghdr *)memory_map(scratch_bytes);
  if (!headers) {
    int received = REAL(recvmmsg)(fd, list, count, flags, timeout);
    if (received > 0) check_against_room(list, received * sizeof *list, room, ACCESS_WRITE);
    return received;
  }

  struct receipt *receipts = (struct receipt *)(headers + count);
  bytes_copy(headers, list, room);
  for (size_t i = 0; i < count; i++) receipt_open(&receipts[i], &headers[i].msg_hdr, keeps_data);
  int received = REAL(recvmmsg)(fd, headers, count, flags, timeout);
  for (ssize_t i = 0; i < count; i++) {
    if (i < received) list[i].msg_len = headers[i].msg_len;
    receipt_close(&receipts[i], &headers[i].msg_hdr, &list[i].msg_hdr,
                  i < received ? (ssize_t)headers[i].msg_len : -1);
  }
  memory_unmap((uintptr_t)headers, scratch_bytes);
  return received;
}

static ssize_t check_message(int fd, const struct msghdr *message, ssize_t sent) {
  READS(message);
  if (!access_is_readable(message, sizeof *message)) return sent;
  if (sent >= 0) {
    check_offered(message->msg_name, message->msg_namelen, ACCESS_READ);
    check_offered(message->msg_control, message->msg_controllen, ACCESS_READ);
  }
  return check_gathered(fd, message->msg_iov, message->msg_iovlen, sent);
}

INTERCEPTOR(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags) {
  return check_message(fd, message, REAL(sendmsg)(fd, message, flags));
}

INTERCEPTOR(int, sendmmsg, int fd, struct mmsghdr *list, unsigned count, int flags) {
  size_t room = list ? access_room(list, min_size(count, IOV_MAX) * sizeof *list) : 0;
  int sent = REAL(sendmmsg)(fd, list, count, flags);
  if (sent > 0) check_against_room(list, sent * sizeof *list, room, ACCESS_WRITE);
  if (sent < 0 && list) check_message(fd, &list->msg_hdr, sent);
  for (int i = 0; i < sent; i++) check_message(fd, &list[i].msg_hdr, list[i].msg_len);
  return sent;
}
