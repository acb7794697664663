// Making, naming and connecting sockets.

#include "base/bytes.h"
#include "calls/calls.h"
#include "net/peer.h"

enum {
  CREATION_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK,
  TYPE_MASK = 0xf,
  LONGEST_BACKLOG = 4096,  // The kernel's default for net.core.somaxconn.
};

static struct socket *make_socket(int family, int type_and_flags, int protocol) {
  if (type_and_flags & ~(TYPE_MASK | CREATION_FLAGS)) fail(EINVAL);
  int type = type_and_flags & TYPE_MASK;
  bool is_usual = type == SOCK_STREAM || type == SOCK_DGRAM;
  bool is_local = family == AF_UNIX && (is_usual || type == SOCK_SEQPACKET) &&
                  (!protocol || protocol == PF_UNIX);
  bool is_internet = (family == AF_INET || family == AF_INET6) && is_usual &&
                     (!protocol || protocol == (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP));
  bool is_routing =
      family == AF_NETLINK && (type == SOCK_RAW || type == SOCK_DGRAM) && protocol == NETLINK_ROUTE;
  if (is_local || is_internet || is_routing) return socket_new(family, type);
  bail_unless_isolated(WHY_CALL, "sockets of family %d, type %d and protocol %d are not emulated",
                       family, type, protocol);
  // As for a user without privileges, on a kernel without the rarer protocols.
  if (family == AF_PACKET || (type == SOCK_RAW && family != AF_NETLINK)) fail(EPERM);
  bool is_known =
      family == AF_UNIX || family == AF_INET || family == AF_INET6 || family == AF_NETLINK;
  fail(is_known ? EPROTONOSUPPORT : EAFNOSUPPORT);
}

static int install(int fd, struct socket *socket, int flags) {
  return descriptor_install(fd, socket_new_file(socket, flags), flags & SOCK_CLOEXEC);
}

long sys_socket(const struct call *c) {
  struct socket *socket = make_socket(c->arg[0], c->arg[1], c->arg[2]);
  return install(descriptor_next_free(0), socket, c->arg[1]);
}

long sys_socketpair(const struct call *c) {
  if ((int)c->arg[0] != AF_UNIX) bail(WHY_CALL, "socketpair is given family %d", (int)c->arg[0]);
  struct socket *ends[2];
  for (int i = 0; i < 2; i++) ends[i] = make_socket(AF_UNIX, c->arg[1], c->arg[2]);
  int fds[2] = {descriptor_next_free(0)};
  fds[1] = descriptor_next_free(fds[0] + 1);
  user_write(c->arg[3], fds, sizeof fds);
  for (int i = 0; i < 2; i++) {
    ends[i]->peer = ends[!i];
    ends[i]->state = SOCKET_CONNECTED;
    install(fds[i], ends[i], c->arg[1]);
  }
  return 0;
}

long sys_bind(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct address address;
  address_read(&address, c->arg[1], c->arg[2]);
  return socket->protocol->bind(socket, &address);
}

long sys_listen(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  if (!socket->protocol->listen) return -EOPNOTSUPP;
  long result = socket->protocol->listen(socket);
  if (result) return result;
  socket->state = SOCKET_LISTENING;
  socket->backlog = min_size((unsigned)c->arg[1], LONGEST_BACKLOG);
  return 0;
}

long sys_connect(const struct call *c) {
  struct message call;
  socket_start_message(&call, file_at(c->arg[0]), NULL, 0);
  address_read(&call.address, c->arg[1], c->arg[2]);
  struct socket *socket = socket_at(c->arg[0]);
  return socket->protocol->connect(socket, &call);
}

static const struct address *peer_address(const struct socket *socket) {
  return socket->family == AF_UNIX ? &socket->peer->own : &socket->remote;
}

static long accept_with(const struct call *c, int flags) {
  struct message call;
  socket_start_message(&call, file_at(c->arg[0]), NULL, 0);
  if (flags & ~CREATION_FLAGS) return -EINVAL;
  int fd = descriptor_next_free(0);
  struct socket *listener = socket_at(c->arg[0]);
  if (!listener->protocol->listen) return -EOPNOTSUPP;
  if (listener->state != SOCKET_LISTENING) return -EINVAL;
  if (!listener->first_waiting) {
    if (!(call.flags & MSG_DONTWAIT) && listener->shut & SHUT_RECEIVING) return -EINVAL;
    return socket_would_block(listener, &call);
  }
  if (c->arg[1] && address_write(peer_address(listener->first_waiting), c->arg[1], c->arg[2]))
    bail(WHY_CALL, "a fault loses a connection");
  if (listener->first_waiting->peer->is_peer) peer_note_accept();
  return install(fd, socket_take_waiting(listener), flags);
}

long sys_accept(const struct call *c) { return accept_with(c, 0); }
long sys_accept4(const struct call *c) { return accept_with(c, c->arg[3]); }

long sys_shutdown(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  unsigned how = c->arg[1];
  if (how > SHUT_RDWR) return -EINVAL;
  if (how != SHUT_RD) peer_hear_end(socket);
  return socket->protocol->shutdown(socket, how + 1);
}

long sys_getsockname(const struct call *c) {
  return address_write(&socket_at(c->arg[0])->own, c->arg[1], c->arg[2]);
}

long sys_getpeername(const struct call *c) {
  const struct socket *socket = socket_at(c->arg[0]);
  if (socket->family == AF_NETLINK) return address_write(&socket->remote, c->arg[1], c->arg[2]);
  if (socket->state != SOCKET_CONNECTED) return -ENOTCONN;
  if (socket->family != AF_UNIX && !socket->remote.v4.sin_port) return -ENOTCONN;
  return address_write(peer_address(socket), c->arg[1], c->arg[2]);
}
