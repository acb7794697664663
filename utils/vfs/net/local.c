// AF_UNIX sockets: streams, sequenced packets and datagrams.

#include <poll.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "core/words.h"
#include "files/epoll.h"
#include "files/wait.h"
#include "net/peer.h"
#include "net/probe.h"
#include "tree/access.h"
#include "tree/names.h"

enum {
  LARGEST_STREAM_PIECE = 36544,  // Eight pages, and what fits a ninth beside the kernel's header.
  SHORTEST_DATAGRAM_QUEUE = 10,  // The kernel's default for net.unix.max_dgram_qlen.
};

static void check_address(const struct address *address) {
  if (address->length <= LOCAL_NAME_OFFSET || address->length > sizeof address->local ||
      address->family != AF_UNIX)
    fail(EINVAL);
}

// Prefers an open socket. A closed one still shows that the name was not some other process's.
static struct socket *find_abstract(const struct address *address, int type) {
  struct socket *found = NULL;
  for (struct socket *socket = newest_socket; socket; socket = socket->earlier) {
    if (socket->type != type || socket->own.length != address->length || socket->is_accepted ||
        !words_equal(&socket->own.storage, &address->storage, address->length))
      continue;
    if (!socket->is_closed) return socket;
    found = socket;
  }
  return found;
}

static long create_name(const struct call *call) {
  const char *path = (const char *)call->arg[0];
  struct entry *entry = names_locate_free(AT_FDCWD, path, string_length(path), false);
  if (call->arg[1]) {
    names_check_create(entry);
    fail(EINVAL);
  }
  return (long)names_create(entry, S_IFSOCK | ACCESSPERMS);
}

static long bind_path(struct socket *socket, const struct address *address) {
  struct call call = {.arg = {(long)address_path(address), socket->is_bound}};
  long result = outcome_of_nested(create_name, &call);
  if (result < 0) return result == -EEXIST ? -EADDRINUSE : result;
  ((struct inode *)result)->socket = socket;
  socket->own = *address;
  socket->own.length = LOCAL_NAME_OFFSET + string_length(address_path(address)) + 1;
  socket->is_bound = true;
  peer_note_bind(socket, address);
  return 0;
}

static long bind_automatically(struct socket *socket) {
  if (socket->is_bound) return 0;
  char *name = socket->own.local.sun_path + 1;
  size_t digits = text_format(name, sizeof "12345", "%05lx", socket->inode->st.st_ino & 0xfffff);
  socket->own.length = LOCAL_NAME_OFFSET + 1 + digits;
  socket->is_bound = true;
  return 0;
}

static long local_bind(struct socket *socket, const struct address *address) {
  if (address->length == LOCAL_NAME_OFFSET && address->family == AF_UNIX)
    return bind_automatically(socket);
  check_address(address);
  if (*address_path(address)) return bind_path(socket, address);
  if (socket->is_bound) return -EINVAL;
  const struct socket *holder = find_abstract(address, socket->type);
  if (holder && !holder->is_closed) return -EADDRINUSE;
  probe_address(socket, address);
  socket->own = *address;
  socket->is_bound = true;
  peer_note_bind(socket, address);
  return 0;
}

// Stands in for another process, such as the system's logger, that takes datagrams and answers
// none.
static struct socket *new_drain(void) {
  struct socket *drain = socket_new(AF_UNIX, SOCK_DGRAM);
  drain->is_drain = true;
  return drain;
}

static struct socket *find_by_path(const char *path, int type) {
  struct location at = path_locate_text(AT_FDCWD, path, string_length(path), PATH_FOLLOW);
  struct inode *inode = path_existing(&at);
  access_require(inode, W_OK);
  if (!S_ISSOCK(inode->st.st_mode) || inode->label) fail(ECONNREFUSED);
  if (!inode->disk) return inode->socket;
  bail_unless_isolated(WHY_NETWORK, "%s may lead to another process", path);
  return type == SOCK_DGRAM ? new_drain() : NULL;
}

static struct socket *find_peer(struct socket *socket, const struct address *address) {
  check_address(address);
  struct socket *server = peer_serve(socket, address);
  if (server) return server;
  bool is_abstract = !*address_path(address);
  struct socket *peer = is_abstract ? find_abstract(address, socket->type)
                                    : find_by_path(address_path(address), socket->type);
  if (!peer && is_abstract)
    bail_unless_isolated(WHY_NETWORK, "an abstract socket name may lead to another process");
  if (!peer || peer->is_closed) fail(ECONNREFUSED);
  if (peer->type != socket->type) fail(EPROTOTYPE);
  return peer;
}

static long local_listen(struct socket *socket) {
  return socket->is_bound && socket->state != SOCKET_CONNECTED ? 0 : -EINVAL;
}

static long connect_stream(struct socket *socket, const struct message *call) {
  struct socket *listener = find_peer(socket, &call->address);
  if (listener->state != SOCKET_LISTENING || listener->shut & SHUT_RECEIVING) return -ECONNREFUSED;
  if (listener->waiting_count > listener->backlog) return socket_send_would_block(socket, call);
  if (socket->state != SOCKET_FRESH) return socket->state == SOCKET_CONNECTED ? -EISCONN : -EINVAL;
  socket_add_waiting(listener, socket);
  return 0;
}

// A datagram socket forgets what its former peer had sent.
static void change_peer(struct socket *socket, struct socket *peer) {
  struct socket *old = socket->peer;
  socket->peer = peer;
  socket->state = peer ? SOCKET_CONNECTED : SOCKET_FRESH;
  if (old) socket_wake(socket, POLLOUT | POLLWRNORM | POLLWRBAND);
  if (!old || old == peer || !socket->received.count) return;
  socket_purge(socket);
  if (old->is_closed || old->peer != socket) return;
  old->error = ECONNRESET;
  socket_wake(old, EPOLL_WAKE_ALL);
}

static long connect_datagram(struct socket *socket, const struct message *call) {
  const struct address *address = &call->address;
  if (address->length < LOCAL_NAME_OFFSET) return -EINVAL;
  struct socket *peer = address->family == AF_UNSPEC ? NULL : find_peer(socket, address);
  if (peer && peer->peer && peer->peer != socket) return -EPERM;
  change_peer(socket, peer);
  return 0;
}

static long local_shutdown(struct socket *socket, unsigned directions) {
  socket->shut |= directions;
  socket_wake(socket, EPOLL_WAKE_ALL);
  if (!socket->peer || socket->type == SOCK_DGRAM) return 0;
  if (directions & SHUT_RECEIVING) socket->peer->shut |= SHUT_SENDING;
  if (directions & SHUT_SENDING) socket->peer->shut |= SHUT_RECEIVING;
  socket_notify(socket->peer, EPOLL_WAKE_ALL);
  return 0;
}

// Each piece goes through whole, as long as the buffer is not full before it.
static bool is_full(const struct socket *socket) {
  return socket->unread_cost >= (size_t)socket->options.send_buffer;
}

static long deliver(struct socket *socket, struct socket *peer, struct message *message,
                    size_t bytes) {
  if (peer->is_drain) return socket_lose(message);
  size_t cost = socket->is_peer || peer->is_peer ? 0 : probe_message_cost(socket->type, bytes);
  return socket_deliver(socket, peer, message, bytes, cost);
}

static long send_stream(struct socket *socket, struct message *message) {
  if (message->address.length) return socket->peer ? -EISCONN : -EOPNOTSUPP;
  if (!socket->peer) return -ENOTCONN;
  size_t done = message->file ? wait_skip_done(message->io) : 0;
  if (done) message->passed = NULL;  // They went with the first piece.
  if (socket->shut & SHUT_SENDING) return done ? (long)done : socket_broken_pipe(message);
  size_t piece = min_size(socket->options.send_buffer / 2 - 64, LARGEST_STREAM_PIECE);
  while (message->io->left) {
    if (is_full(socket)) return wait_keep_done(done, socket_send_would_block(socket, message));
    if (socket->peer->shut & SHUT_RECEIVING) return socket_broken_pipe(message);
    char first;
    io_span(message->io);
    if (done && host_copy(&first, message->io->cursor, 1)) break;
    done += deliver(socket, socket->peer, message, min_size(message->io->left, piece));
  }
  return (long)done;
}

static void check_queue(const struct socket *socket, const struct socket *peer) {
  if (peer->peer != socket && peer->received.count > SHORTEST_DATAGRAM_QUEUE)
    bail_unless_isolated(WHY_CALL, "a socket's queue of datagrams may be full");
}

static long refuse_datagram(struct socket *socket, const struct message *message) {
  if (message->io->left + LOCAL_DATAGRAM_OVERHEAD > (size_t)socket->options.send_buffer)
    return -EMSGSIZE;
  if (socket->error) return socket_take_error(socket);
  if (socket->shut & SHUT_SENDING) return -EPIPE;
  return is_full(socket) ? socket_send_would_block(socket, message) : 0;
}

static long send_datagram(struct socket *socket, struct message *message) {
  bool is_addressed = message->address.length;
  if (is_addressed) check_address(&message->address);
  bool is_lost = !is_addressed && !socket->peer;
  if (is_lost && socket->type == SOCK_SEQPACKET) return -ENOTCONN;
  long refusal = refuse_datagram(socket, message);
  if (refusal && is_lost) bail(WHY_CALL, "kernels differ on which of two errors a send reports");
  if (refusal || is_lost) return is_lost ? -ENOTCONN : refusal;
  struct socket *peer = is_addressed ? find_peer(socket, &message->address) : socket->peer;
  if (peer->is_closed) {
    change_peer(socket, NULL);
    return -ECONNREFUSED;
  }
  if (peer->peer && peer->peer != socket) return -EPERM;
  if (peer->shut & SHUT_RECEIVING) return -EPIPE;
  check_queue(socket, peer);
  return deliver(socket, peer, message, message->io->left);
}

static long send_packet(struct socket *socket, struct message *message) {
  if (socket->error) return socket_take_error(socket);
  message->address.length = 0;
  return send_datagram(socket, message);
}

static void hide_missing_name(struct address *address) {
  if (address->length == LOCAL_NAME_OFFSET) address->length = 0;
}

static long receive_stream(struct socket *socket, struct message *message) {
  if (socket->state != SOCKET_CONNECTED) return -EINVAL;
  if (socket->received.count) {
    message->address = socket->peer->own;
    hide_missing_name(&message->address);
    return socket_receive_stream(socket, message);
  }
  socket->is_awaited = true;
  if (socket->error) return socket_take_error(socket);
  return socket->shut & SHUT_RECEIVING ? 0 : socket_would_block(socket, message);
}

static long receive_datagram(struct socket *socket, struct message *message) {
  bool is_sequenced = socket->type == SOCK_SEQPACKET;
  if (is_sequenced && socket->state != SOCKET_CONNECTED) return -ENOTCONN;
  if (socket->error) return socket_take_error(socket);
  if (socket->received.count) {
    const struct socket *sender = socket->received.first->envelope->sender;
    long result = socket_receive_datagram(socket, message);
    message->address = sender->own;  // As it is named now, not as it was then.
    hide_missing_name(&message->address);
    return result;
  }
  socket->is_awaited = true;
  if (socket->shut & SHUT_RECEIVING && (is_sequenced || !(message->flags & MSG_DONTWAIT))) return 0;
  return socket_would_block(socket, message);
}

static unsigned local_poll(const struct socket *socket) {
  if (socket->state == SOCKET_LISTENING || !socket_is_writable(socket)) return 0;
  const struct socket *peer = socket->peer;
  if (peer) check_queue(socket, peer);
  return POLLOUT | POLLWRNORM | POLLWRBAND;
}

static void hang_up(struct socket *socket, bool is_abrupt) {
  socket->is_closed = true;
  if (socket->peer && socket->type != SOCK_DGRAM) {
    socket->peer->shut = SHUT_BOTH;
    if (is_abrupt) socket->peer->error = ECONNRESET;
    socket_notify(socket->peer, EPOLL_WAKE_ALL);
  }
  socket_purge(socket);
}

static void local_close(struct socket *socket) {
  if (socket->type == SOCK_SEQPACKET && socket->received.count == 1 && !socket->received.bytes)
    bail_unless_isolated(WHY_CALL,
                         "kernels differ on whether an unread empty packet resets a connection");
  hang_up(socket, socket->received.count);
  for (struct socket *server; (server = socket_take_waiting(socket));) hang_up(server, true);
}

#define LOCAL_PROTOCOL(...)                                                                   \
  {                                                                                           \
    .bind = local_bind, .shutdown = local_shutdown, .poll = local_poll, .close = local_close, \
    __VA_ARGS__                                                                               \
  }

const struct protocol local_stream_protocol =
    LOCAL_PROTOCOL(.connect = connect_stream, .listen = local_listen, .send = send_stream,
                   .receive = receive_stream);
const struct protocol local_packet_protocol =
    LOCAL_PROTOCOL(.connect = connect_stream, .listen = local_listen, .send = send_packet,
                   .receive = receive_datagram);
const struct protocol local_datagram_protocol =
    LOCAL_PROTOCOL(.connect = connect_datagram, .send = send_datagram, .receive = receive_datagram);
