// UDP over loopback.

#include <poll.h>

#include "base/bytes.h"
#include "files/epoll.h"
#include "net/loopback.h"

// A larger datagram is split or refused, depending on the family.
enum { LARGEST_DATAGRAM = 65487 };

// No kernel charges more to the receiver's buffer for a datagram.
static size_t most_cost(size_t bytes) { return 1280 + (bytes < 16384 ? 2 * bytes : bytes + 16384); }

static long udp_connect(struct socket *socket, const struct address *address, bool may_block) {
  (void)may_block;
  if (address->family == AF_UNSPEC) bail(WHY_CALL, "the run disconnects a UDP socket");
  loopback_take_port(socket);
  socket->remote = loopback_destination(socket, address);
  socket->own = loopback_source(socket);
  socket->state = SOCKET_CONNECTED;
  return 0;
}

static long udp_shutdown(struct socket *socket, unsigned directions) {
  socket->shut |= directions;
  socket_wake(socket, EPOLL_WAKE_ALL);
  return socket->state == SOCKET_CONNECTED ? 0 : -ENOTCONN;
}

// The port answers that it is closed, which only a socket connected to it hears.
static long bounce(struct socket *socket, struct message *message, const struct address *to) {
  long bytes = socket_lose(message);
  if (socket->state == SOCKET_CONNECTED &&
      bytes_equal(&to->storage, &socket->remote.storage, to->length)) {
    socket->error = ECONNREFUSED;
    socket_wake(socket, POLLERR);
  }
  return bytes;
}

static long udp_send(struct socket *socket, struct message *message) {
  loopback_take_port(socket);
  size_t bytes = message->io->left;
  if (bytes > UINT16_MAX && socket->family == AF_INET) return -EMSGSIZE;
  if (bytes > LARGEST_DATAGRAM) bail(WHY_CALL, "a datagram is near the largest size");
  bool is_addressed = message->address.length;
  if (!is_addressed && socket->state != SOCKET_CONNECTED) return -EDESTADDRREQ;
  struct address to =
      is_addressed ? loopback_destination(socket, &message->address) : socket->remote;
  if (is_addressed && !to.v4.sin_port) return -EINVAL;
  if (socket->error) return socket_take_error(socket);
  if (socket->shut & SHUT_SENDING) return -EPIPE;
  struct address from = loopback_source(socket);
  struct socket *receiver = loopback_find(SOCK_DGRAM, &from, &to);
  // Loopback frees the sender's buffer at once.
  socket_wake(socket, POLLOUT | POLLWRNORM | POLLWRBAND);
  if (!receiver) return bounce(socket, message, &to);
  if (receiver->received.cost + most_cost(bytes) > (size_t)receiver->options.receive_buffer)
    bail(WHY_CALL, "a UDP socket's receive buffer may be full");
  socket_deliver(socket, receiver, message, bytes, most_cost(bytes));
  receiver->received.last->envelope->from = from;
  return (long)bytes;
}

static long udp_receive(struct socket *socket, struct message *message) {
  if (socket->error) return socket_take_error(socket);
  if (socket->received.count) return socket_receive_datagram(socket, message);
  if (socket->shut & SHUT_RECEIVING && !(message->flags & MSG_DONTWAIT)) return 0;
  return socket_would_block(socket, message->flags);
}

static unsigned udp_poll(const struct socket *socket) {
  (void)socket;
  return POLLOUT | POLLWRNORM | POLLWRBAND;
}

const struct protocol udp_protocol = {
    .bind = loopback_bind,
    .connect = udp_connect,
    .shutdown = udp_shutdown,
    .send = udp_send,
    .receive = udp_receive,
    .poll = udp_poll,
    .close = socket_purge,
};
