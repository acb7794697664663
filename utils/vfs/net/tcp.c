// TCP over loopback, where a handshake, a FIN and a reset all take no time.

#include <poll.h>

#include "base/bytes.h"
#include "files/epoll.h"
#include "net/loopback.h"
#include "net/peer.h"

// Unread data that fits the smallest default window, so that none of it waits at the sender.
enum { WINDOW_BYTES = 64000 };

static void finish(struct socket *socket, int error) {
  socket->state = SOCKET_FINISHED;
  socket->shut = SHUT_BOTH;
  if (error) socket->error = error;
  socket_notify(socket, EPOLL_WAKE_ALL);
}

static void reset_by(struct socket *socket) {
  struct socket *peer = socket->peer;
  bool was_only_sending = peer->has_received_end && !(peer->shut & SHUT_SENDING);
  if (peer->state == SOCKET_CONNECTED) finish(peer, was_only_sending ? EPIPE : ECONNRESET);
  finish(socket, ECONNRESET);
}

static long tcp_listen(struct socket *socket) {
  if (socket->state != SOCKET_FRESH && socket->state != SOCKET_LISTENING) return -EINVAL;
  if (socket->shut || socket->was_refused)
    bail_unless_isolated(WHY_CALL, "the run listens on a used TCP socket");
  loopback_take_port(socket);
  return loopback_has_rival(socket) ? -EADDRINUSE : 0;
}

static void give_up(struct socket *socket) {
  socket->was_refused = true;
  loopback_give_back(socket);
}

static long connect_again(struct socket *socket) {
  if (socket->state == SOCKET_FINISHED && (socket->peer || !socket->is_connecting))
    bail_unless_isolated(WHY_CALL, "the run connects a used TCP socket");
  if (!socket->is_connecting) return -EISCONN;
  socket->is_connecting = false;
  if (socket->state == SOCKET_CONNECTED) return 0;
  socket->state = SOCKET_FRESH;
  socket->shut = 0;
  give_up(socket);
  return socket->error ? socket_take_error(socket) : -ECONNABORTED;
}

static long tcp_connect(struct socket *socket, const struct message *call) {
  const struct address *address = &call->address;
  bool may_block = !(call->flags & MSG_DONTWAIT);
  if (address->family == AF_UNSPEC) bail(WHY_CALL, "the run disconnects a TCP socket");
  if (socket->state != SOCKET_FRESH) return connect_again(socket);
  if (socket->shut) bail(WHY_CALL, "the run connects a socket that it has shut down");
  struct address to = loopback_destination(socket, address);
  struct socket *listener = loopback_find(SOCK_STREAM, &socket->own, &to);
  if (!listener) listener = peer_serve(socket, &to);
  if (!listener && address_port(&to) == address_port(&socket->own))
    bail_unless_isolated(WHY_CALL, "a socket connects to itself");
  loopback_take_port(socket);
  if (!listener && may_block) {
    give_up(socket);
    return -ECONNREFUSED;
  }
  socket->own = loopback_source(socket, &to);
  socket->is_connecting = !may_block;
  if (!listener) {
    finish(socket, ECONNREFUSED);
    return -EINPROGRESS;
  }
  if (listener->waiting_count > listener->backlog)
    bail_unless_isolated(WHY_CALL, "a listener's backlog is full");
  struct socket *server = socket_add_waiting(listener, socket);
  server->options = listener->options;
  socket->remote = to;
  server->own = address_make(server->family, address_host(&to), address_port(&to));
  server->remote =
      address_make(server->family, address_host(&socket->own), address_port(&socket->own));
  socket_notify(socket, EPOLL_WAKE_ALL);
  return may_block ? 0 : -EINPROGRESS;
}

static void send_end(struct socket *socket) {
  struct socket *peer = socket->peer;
  if (socket->shut & SHUT_SENDING) return;
  socket->shut |= SHUT_SENDING;
  peer->shut |= SHUT_RECEIVING;
  peer->has_received_end = true;
  if (socket->has_received_end) socket->state = peer->state = SOCKET_FINISHED;
  socket_notify(peer, EPOLL_WAKE_ALL);
}

static void drop_waiting(struct socket *listener) {
  for (struct socket *server; (server = socket_take_waiting(listener));) {
    server->is_closed = true;
    reset_by(server);
  }
}

static long stop_listening(struct socket *socket) {
  bail_unless_isolated(WHY_CALL, "the run shuts a listener down");
  drop_waiting(socket);
  socket->state = SOCKET_FRESH;
  socket_wake(socket, EPOLL_WAKE_ALL);
  return 0;
}

static long tcp_shutdown(struct socket *socket, unsigned directions) {
  if (socket->state == SOCKET_LISTENING)
    return directions & SHUT_RECEIVING ? stop_listening(socket) : 0;
  bool is_connected = socket->state == SOCKET_CONNECTED;
  if (is_connected && directions & SHUT_SENDING) send_end(socket);
  socket->shut |= directions;
  socket->is_connecting = false;
  socket_wake(socket, EPOLL_WAKE_ALL);
  return is_connected ? 0 : -ENOTCONN;
}

size_t tcp_room(const struct socket *socket) {
  const struct socket *peer = socket->peer;
  // Small buffers are the target's own choice; the kernel enlarges the default ones.
  size_t window = min_size(peer->options.receive_buffer / 2, WINDOW_BYTES);
  if (socket->options.has_set_send_buffer)
    window = min_size(window, socket->options.send_buffer / 4);
  return window - min_size(window, peer->received.bytes);
}

static long tcp_send(struct socket *socket, struct message *message) {
  // As without a cookie from the server, so the data follows the handshake.
  if (message->flags & MSG_FASTOPEN) {
    long error = message->address.length ? tcp_connect(socket, message) : -EINVAL;
    if (error) return error;
  }
  if (socket->state != SOCKET_CONNECTED || socket->shut & SHUT_SENDING) {
    long error = socket_take_error(socket);
    return error && error != -EPIPE ? error : socket_broken_pipe(message);
  }
  size_t bytes = message->io->left;
  if (!bytes) return 0;
  struct socket *peer = socket->peer;
  if (bytes > tcp_room(socket)) bail_unless_isolated(WHY_CALL, "a TCP window may be full");
  if (peer->shut != SHUT_BOTH) return socket_deliver(socket, peer, message, bytes, 0);
  socket_lose(message);
  reset_by(peer);
  return (long)bytes;
}

static long tcp_receive(struct socket *socket, struct message *message) {
  if (socket->state == SOCKET_LISTENING) return -ENOTCONN;
  bool wants_more = message->flags & MSG_PEEK && message->flags & MSG_WAITALL &&
                    socket->received.bytes < message->io->left;
  if (wants_more && socket->state == SOCKET_CONNECTED && !(socket->shut & SHUT_RECEIVING)) {
    long refusal = socket_would_block(socket, message);
    if (refusal == CALL_BLOCKED || !socket->received.count) return refusal;
  }
  if (socket->received.count) return socket_receive_stream(socket, message);
  socket->is_awaited = true;
  if (socket->has_received_end) return 0;
  if (socket->error) return socket_take_error(socket);
  if (socket->shut & SHUT_RECEIVING) return 0;
  return socket->state == SOCKET_CONNECTED ? socket_would_block(socket, message) : -ENOTCONN;
}

static unsigned tcp_poll(const struct socket *socket) {
  return socket->state == SOCKET_LISTENING ? 0 : POLLOUT | POLLWRNORM;
}

static void tcp_close(struct socket *socket) {
  drop_waiting(socket);
  if (socket->state == SOCKET_CONNECTED) {
    if (socket->received.count || socket->options.is_abortive)
      reset_by(socket);
    else
      send_end(socket);
  }
  socket->shut = SHUT_BOTH;
  socket_purge(socket);
}

const struct protocol tcp_protocol = {
    .bind = loopback_bind,
    .connect = tcp_connect,
    .listen = tcp_listen,
    .shutdown = tcp_shutdown,
    .send = tcp_send,
    .receive = tcp_receive,
    .poll = tcp_poll,
    .close = tcp_close,
};
