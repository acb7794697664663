// UDP over loopback.

#include <poll.h>

#include "base/bytes.h"
#include "files/epoll.h"
#include "net/loopback.h"
#include "net/peer.h"

enum { LARGEST_V4_PAYLOAD = 65507, LARGEST_V6_PAYLOAD = 65527 };

// No kernel charges more to the receiver's buffer for a datagram.
static size_t most_cost(size_t bytes) { return 1280 + (bytes < 16384 ? 2 * bytes : bytes + 16384); }

static long disconnect(struct socket *socket) {
  socket->state = SOCKET_FRESH;
  loopback_give_back(socket);
  if (socket->has_chosen_port) return 0;
  socket->own.v4.sin_port = 0;
  socket->is_bound = false;
  return 0;
}

static long udp_connect(struct socket *socket, const struct message *call) {
  const struct address *address = &call->address;
  if (address->length < sizeof address->family) return -EINVAL;
  if (address->family == AF_UNSPEC) return disconnect(socket);
  loopback_take_port(socket);
  socket->remote = loopback_destination(socket, address);
  socket->own = loopback_source(socket, &socket->remote);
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
    socket_notify(socket, POLLERR);
  }
  return bytes;
}

static long route(struct socket *socket, struct message *message, const struct address *to) {
  struct address from = loopback_source(socket, to);
  if (message->local_host) address_set_host(&from, message->local_host);
  struct socket *receiver = loopback_find(SOCK_DGRAM, &from, to);
  if (!receiver) receiver = peer_serve(socket, to);
  // Loopback frees the sender's buffer at once.
  socket_wake(socket, POLLOUT | POLLWRNORM | POLLWRBAND);
  if (!receiver) return bounce(socket, message, to);
  size_t bytes = message->io->left;
  if (receiver->is_peer) return peer_hear(socket, message, bytes);
  if (receiver->received.cost + most_cost(bytes) > (size_t)receiver->options.receive_buffer) {
    bail_unless_isolated(WHY_CALL, "a UDP socket's receive buffer may be full");
    if (receiver->received.count) return socket_lose(message);
  }
  socket_deliver(socket, receiver, message, bytes, most_cost(bytes));
  struct envelope *envelope = receiver->received.last->envelope;
  envelope->from = address_make(receiver->family, address_host(&from), address_port(&from));
  envelope->to = address_host(to);
  const bool *flags = receiver->options.flags;
  envelope->has_route =
      !ip_is_v4(envelope->to) || flags[FLAG_PACKET_INFO] || flags[FLAG_V6_PACKET_INFO];
  return (long)bytes;
}

static long udp_send(struct socket *socket, struct message *message) {
  loopback_take_port(socket);
  size_t bytes = message->io->left;
  if (bytes > UINT16_MAX && socket->family == AF_INET) return -EMSGSIZE;
  if (bytes > LARGEST_DATAGRAM)
    bail_unless_isolated(WHY_CALL, "a datagram is near the largest size");
  if (message->flags & MSG_MORE) bail(WHY_CALL, "the run sends a datagram in parts");
  bool is_addressed = message->address.length;
  if (!is_addressed && socket->state != SOCKET_CONNECTED) return -EDESTADDRREQ;
  struct address to =
      is_addressed ? loopback_destination(socket, &message->address) : socket->remote;
  if (is_addressed && !to.v4.sin_port) return -EINVAL;
  if (bytes > (ip_is_v4(address_host(&to)) ? LARGEST_V4_PAYLOAD : LARGEST_V6_PAYLOAD))
    return -EMSGSIZE;
  if (socket->error) return socket_take_error(socket);
  if (socket->shut & SHUT_SENDING) return -EPIPE;
  return route(socket, message, &to);
}

static long udp_receive(struct socket *socket, struct message *message) {
  if (socket->error) return socket_take_error(socket);
  if (socket->received.count) return socket_receive_datagram(socket, message);
  if (socket->shut & SHUT_RECEIVING && !(message->flags & MSG_DONTWAIT)) return 0;
  return socket_would_block(socket, message);
}

const struct protocol udp_protocol = {
    .bind = loopback_bind,
    .connect = udp_connect,
    .shutdown = udp_shutdown,
    .send = udp_send,
    .receive = udp_receive,
    .poll = socket_always_writable,
    .close = socket_purge,
};
