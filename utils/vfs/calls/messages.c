// Sending and receiving on sockets, with addresses and passed descriptors.

#include "base/bytes.h"
#include "calls/calls.h"
#include "core/clock.h"
#include "files/wait.h"
#include "net/ancillary.h"
#include "net/peer.h"

enum {
  SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR | MSG_CONFIRM | MSG_MORE | MSG_DONTROUTE,
  RECEIVE_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_TRUNC | MSG_WAITALL |
                  MSG_CMSG_CLOEXEC | MSG_ERRQUEUE | MSG_OOB,
};

static void start(struct message *message, long fd, struct io *io, int flags, int known_flags) {
  if (flags & ~known_flags) bail_unless_isolated(WHY_CALL, "a message has flags %x", flags);
  socket_start_message(message, file_at(fd), io, flags);
}

// No urgent data and no report of an error is ever queued.
static long receive(struct socket *socket, struct message *message) {
  if (!(message->flags & (MSG_ERRQUEUE | MSG_OOB))) return socket_receive(socket, message);
  bail_unless_isolated(WHY_CALL, "a message has flags %x", message->flags);
  return message->flags & MSG_ERRQUEUE ? -EAGAIN : -EINVAL;
}

long sys_sendto(const struct call *c) {
  struct io io;
  io_start(&io, c->arg[1], c->arg[2]);
  struct socket *socket = socket_at(c->arg[0]);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[3], SEND_FLAGS);
  if (c->arg[4]) address_read(&message.address, c->arg[4], c->arg[5]);
  if (c->arg[4] && !message.address.length && socket->protocol == &udp_protocol)
    bail(WHY_CALL, "a datagram has an empty address");
  return socket->protocol->send(socket, &message);
}

long sys_recvfrom(const struct call *c) {
  struct io io;
  io_start(&io, c->arg[1], c->arg[2]);
  struct socket *socket = socket_at(c->arg[0]);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[3], RECEIVE_FLAGS);
  long result = receive(socket, &message);
  socket_drop_files(message.passed);
  if (result < 0 || !c->arg[4]) return result;
  long error = address_write(&message.address, c->arg[4], c->arg[5]);
  return error ? error : result;
}

static void read_header(struct msghdr *header, long from, struct io *io) {
  user_read(header, from, sizeof *header);
  if (!header->msg_name) header->msg_namelen = 0;
  if ((int)header->msg_namelen < 0) fail(EINVAL);
  if (header->msg_iovlen > UIO_MAXIOV) fail(EMSGSIZE);
  io_start_vector(io, (long)header->msg_iov, header->msg_iovlen);
}

long sys_sendmsg(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct msghdr header;
  struct io io;
  read_header(&header, c->arg[1], &io);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[2], SEND_FLAGS);
  if (header.msg_namelen)
    address_read(&message.address, (long)header.msg_name,
                 (int)min_size(header.msg_namelen, sizeof message.address.storage));
  ancillary_read(socket, &message, &header);
  return socket->protocol->send(socket, &message);
}

long sys_recvmsg(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct msghdr header, *theirs = (struct msghdr *)c->arg[1];
  struct io io;
  read_header(&header, c->arg[1], &io);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[2], RECEIVE_FLAGS);
  message.result_flags = message.flags & MSG_CMSG_CLOEXEC;
  long result = receive(socket, &message);
  if (result < 0) return result;
  size_t control_bytes = ancillary_write(socket, &message, &header);
  socket_drop_files(message.passed);
  if (header.msg_name &&
      address_write(&message.address, (long)header.msg_name, (long)&theirs->msg_namelen))
    return -EFAULT;
  user_write_int((long)&theirs->msg_flags, message.result_flags);
  user_write((long)&theirs->msg_controllen, &control_bytes, sizeof control_bytes);
  return result;
}

// Once a message has gone through, a later failure only ends the batch.
static long repeat(call_handler *handler, const struct call *c, size_t count, int flags) {
  struct mmsghdr *headers = (struct mmsghdr *)c->arg[1];
  for (size_t i = 0; i < count; i++) {
    bool is_last_wait = i && flags & MSG_WAITFORONE;
    int own_flags = (flags & ~MSG_WAITFORONE) | (is_last_wait ? MSG_DONTWAIT : 0);
    struct call one = {.arg = {c->arg[0], (long)&headers[i], own_flags}};
    long result = outcome_of_nested(handler, &one);
    if (result == CALL_BAIL || (result < 0 && !i)) return result;
    if (result == CALL_BLOCKED) bail(WHY_CALL, "a batch of messages blocks part of the way");
    if (result < 0 && result != -EAGAIN)
      bail_unless_isolated(WHY_CALL, "a batch of messages fails part of the way");
    if (result < 0) return (long)i;
    user_write_int((long)&headers[i].msg_len, (int)result);
  }
  return (long)count;
}

static size_t batch_size(const struct call *c) { return min_size((unsigned)c->arg[2], UIO_MAXIOV); }

long sys_sendmmsg(const struct call *c) {
  socket_at(c->arg[0]);
  return repeat(sys_sendmsg, c, batch_size(c), c->arg[3]);
}

// The kernel looks at the batch's own timeout only after each message, so it never ends a wait.
static int64_t batch_time_left(long address) {
  if (!address) return WAIT_FOREVER;
  bail_unless_isolated(WHY_CALL, "recvmmsg has a timeout");
  int64_t timeout = wait_read_timeout(address), now = host_clock(CLOCK_MONOTONIC);
  if (!wait_is_repeat()) thread_wait->due = ns_add(now, timeout);
  return ns_until(thread_wait->due, now);
}

// The peer's last message may have come just after that timeout, and then the batch ends with it.
static long await_batch(struct socket *socket, const struct message *call, int64_t time_left) {
  if (socket->received.count && !time_left) return -EAGAIN;
  long refusal = socket_would_block(socket, call);
  if (refusal == CALL_BLOCKED && socket->received.count) thread_wait->retry_after = time_left;
  return refusal;
}

long sys_recvmmsg(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  size_t count = batch_size(c);
  int flags = c->arg[3];
  int64_t time_left = batch_time_left(c->arg[4]);
  if (!wait_read_timeout(c->arg[4])) count = min_size(count, 1);
  struct message call;
  socket_start_message(&call, file_at(c->arg[0]), NULL, flags);
  bool wants_all = socket->type == SOCK_DGRAM && !(call.flags & (MSG_DONTWAIT | MSG_WAITFORONE));
  if (wants_all && socket->received.count < count && !socket->error && !socket->shut) {
    long refusal = await_batch(socket, &call, time_left);
    if (refusal == CALL_BLOCKED || !socket->received.count) return refusal;
    flags |= MSG_DONTWAIT;
  }
  long result = repeat(sys_recvmsg, c, count, flags);
  struct timespec left = ns_to_timespec(time_left);
  if (result > 0 && c->arg[4]) user_write(c->arg[4], &left, sizeof left);
  return result;
}
