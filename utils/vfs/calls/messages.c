// Sending and receiving on sockets, with addresses and passed descriptors.

#include "base/bytes.h"
#include "calls/calls.h"
#include "net/socket.h"

enum {
  SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR | MSG_CONFIRM,
  RECEIVE_FLAGS =
      MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_TRUNC | MSG_WAITALL | MSG_CMSG_CLOEXEC,
};

static void start(struct message *message, long fd, struct io *io, int flags, int known_flags) {
  if (flags & ~known_flags) bail(WHY_CALL, "a message has flags %x", flags);
  socket_start_message(message, file_at(fd), io, flags);
}

long sys_sendto(const struct call *c) {
  struct io io;
  io_start(&io, c->arg[1], c->arg[2]);
  struct socket *socket = socket_at(c->arg[0]);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[3], SEND_FLAGS);
  if (c->arg[4]) socket_read_address(&message.address, c->arg[4], c->arg[5]);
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
  long result = socket->protocol->receive(socket, &message);
  socket_drop_files(message.passed);
  if (result < 0 || !c->arg[4]) return result;
  long error = socket_write_address(&message.address, c->arg[4], c->arg[5]);
  return error ? error : result;
}

static void read_header(struct msghdr *header, long from, struct io *io) {
  user_read(header, from, sizeof *header);
  if (!header->msg_name) header->msg_namelen = 0;
  if ((int)header->msg_namelen < 0) fail(EINVAL);
  if (header->msg_iovlen > UIO_MAXIOV) fail(EMSGSIZE);
  io_start_vector(io, (long)header->msg_iov, header->msg_iovlen);
}

static struct passed_files *read_passed_files(const struct socket *socket,
                                              const struct msghdr *header) {
  struct cmsghdr control = {0};
  if (header->msg_controllen >= sizeof control)
    user_read(&control, (long)header->msg_control, sizeof control);
  size_t count = (control.cmsg_len - sizeof control) / sizeof(int);
  if (socket->family != AF_UNIX || control.cmsg_level != SOL_SOCKET ||
      control.cmsg_type != SCM_RIGHTS || !count || count > MOST_PASSED_FILES ||
      control.cmsg_len > header->msg_controllen ||
      header->msg_controllen >= CMSG_ALIGN(control.cmsg_len) + sizeof control)
    bail(WHY_CALL, "control data is other than one list of descriptors");
  int fds[MOST_PASSED_FILES];
  user_read(fds, (long)header->msg_control + sizeof control, count * sizeof *fds);
  struct passed_files *passed = run_allocate(sizeof *passed);
  passed->count = count;
  for (size_t i = 0; i < count; i++) {
    passed->files[i] = descriptor_find(fds[i]);
    if (!passed->files[i]) bail(WHY_CALL, "the run passes a closed descriptor");
  }
  return passed;
}

long sys_sendmsg(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct msghdr header;
  struct io io;
  read_header(&header, c->arg[1], &io);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[2], SEND_FLAGS);
  if (header.msg_namelen)
    socket_read_address(&message.address, (long)header.msg_name,
                        (int)min_size(header.msg_namelen, sizeof message.address.storage));
  if (header.msg_controllen) message.passed = read_passed_files(socket, &header);
  return socket->protocol->send(socket, &message);
}

// Installs as many of the files as the control buffer can name. Returns the bytes used of it.
static size_t write_passed_files(struct message *message, const struct msghdr *header) {
  const struct passed_files *passed = message->passed;
  size_t room = header->msg_control ? header->msg_controllen : 0;
  size_t fitting =
      room > sizeof(struct cmsghdr) ? (room - sizeof(struct cmsghdr)) / sizeof(int) : 0;
  size_t count = min_size(passed->count, fitting);
  if (count < passed->count) message->result_flags |= MSG_CTRUNC;
  if (!count) return 0;
  union {
    struct cmsghdr control;
    int words[CMSG_SPACE(MOST_PASSED_FILES * sizeof(int)) / sizeof(int)];
  } list;
  int *fds = list.words + sizeof list.control / sizeof(int);
  list.control = (struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  for (size_t i = 0; i < count; i++) {
    fds[i] = descriptor_lowest_free(0);
    if ((uint64_t)fds[i] >= descriptors.limit)
      bail(WHY_CALL, "passed descriptors exceed the limit");
    descriptor_install(fds[i], passed->files[i], message->flags & MSG_CMSG_CLOEXEC);
  }
  if (host_copy(header->msg_control, &list, list.control.cmsg_len))
    bail(WHY_CALL, "a fault loses passed descriptors");
  return min_size(CMSG_SPACE(count * sizeof(int)), room);
}

long sys_recvmsg(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct msghdr header, *theirs = (struct msghdr *)c->arg[1];
  struct io io;
  read_header(&header, c->arg[1], &io);
  struct message message;
  start(&message, c->arg[0], &io, c->arg[2], RECEIVE_FLAGS);
  message.result_flags = message.flags & MSG_CMSG_CLOEXEC;
  long result = socket->protocol->receive(socket, &message);
  if (result < 0) return result;
  size_t control_bytes = message.passed ? write_passed_files(&message, &header) : 0;
  socket_drop_files(message.passed);
  if (header.msg_name &&
      socket_write_address(&message.address, (long)header.msg_name, (long)&theirs->msg_namelen))
    return -EFAULT;
  user_write_int((long)&theirs->msg_flags, message.result_flags);
  user_write((long)&theirs->msg_controllen, &control_bytes, sizeof control_bytes);
  return result;
}

// Once a message has gone through, a later failure only ends the batch.
static long repeat(call_handler *handler, const struct call *c, int flags, int later_flags) {
  socket_at(c->arg[0]);
  struct mmsghdr *headers = (struct mmsghdr *)c->arg[1];
  size_t count = min_size((unsigned)c->arg[2], UIO_MAXIOV);
  for (size_t i = 0; i < count; i++, flags |= later_flags) {
    struct call one = {.arg = {c->arg[0], (long)&headers[i], flags}};
    long result = outcome_of_nested(handler, &one);
    if (result == CALL_BAIL || (result < 0 && !i)) return result;
    if (result < 0 && result != -EAGAIN)
      bail(WHY_CALL, "a batch of messages fails part of the way");
    if (result < 0) return (long)i;
    user_write_int((long)&headers[i].msg_len, (int)result);
  }
  return (long)count;
}

long sys_sendmmsg(const struct call *c) { return repeat(sys_sendmsg, c, c->arg[3], 0); }

long sys_recvmmsg(const struct call *c) {
  if (c->arg[4]) bail(WHY_CALL, "recvmmsg has a timeout");
  int flags = c->arg[3];
  return repeat(sys_recvmsg, c, flags & ~MSG_WAITFORONE, flags & MSG_WAITFORONE ? MSG_DONTWAIT : 0);
}
