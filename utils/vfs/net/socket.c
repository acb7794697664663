#include "net/socket.h"

#include <poll.h>
#include <signal.h>

#include "base/bytes.h"
#include "files/epoll.h"
#include "files/wait.h"
#include "net/peer.h"
#include "net/probe.h"
#include "tree/access.h"
#include "tree/mount.h"

struct socket *newest_socket;
bool has_used_sockets;

struct socket *socket_at(long fd) {
  const struct file *file = file_at(fd);
  const struct inode *inode = file_inode(file);
  if (file->kind != &socket_kind) fail(ENOTSOCK);
  return inode->socket;
}

static const struct protocol *protocol_for(int family, int type) {
  if (family == AF_NETLINK) return &netlink_protocol;
  if (family != AF_UNIX) return type == SOCK_STREAM ? &tcp_protocol : &udp_protocol;
  if (type == SOCK_DGRAM) return &local_datagram_protocol;
  return type == SOCK_STREAM ? &local_stream_protocol : &local_packet_protocol;
}

static socklen_t unnamed_length(int family) {
  if (family == AF_UNIX) return sizeof(sa_family_t);
  if (family == AF_NETLINK) return sizeof(struct sockaddr_nl);
  return family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

struct socket *socket_new(int family, int type) {
  struct socket *socket = run_new(sizeof *socket);
  socket->options = *probe_default_options(family, type);
  socket->protocol = protocol_for(family, type);
  socket->family = socket->own.family = family;
  socket->type = type;
  socket->own.length = unnamed_length(family);
  socket->remote = socket->own;
  socket->inode = mount_new_hidden_inode(MOUNT_SOCKETS);
  socket->inode->label = "socket";
  socket->inode->socket = socket;
  socket->earlier = newest_socket;
  JOURNAL_SET(newest_socket, socket);
  has_used_sockets = true;
  return socket;
}

struct file *socket_new_file(struct socket *socket, int flags) {
  return file_new(&socket_kind, socket->inode, O_RDWR | (flags & SOCK_NONBLOCK));
}

struct socket *socket_add_waiting(struct socket *listener, struct socket *client) {
  struct socket *server = socket_new(listener->family, listener->type);
  server->own = listener->own;
  server->options.flags[FLAG_CREDENTIALS] = listener->options.flags[FLAG_CREDENTIALS];
  server->is_bound = server->is_accepted = true;
  server->state = client->state = SOCKET_CONNECTED;
  server->peer = client;
  client->peer = server;
  struct socket **link = &listener->first_waiting;
  while (*link) link = &(*link)->next_waiting;
  *link = server;
  listener->waiting_count++;
  socket_notify(listener, POLLIN | POLLRDNORM);
  if (listener->is_peer) peer_accept(listener);
  return server;
}

struct socket *socket_take_waiting(struct socket *listener) {
  struct socket *server = listener->first_waiting;
  if (!server) return NULL;
  listener->first_waiting = server->next_waiting;
  listener->waiting_count--;
  return server;
}

long socket_take_error(struct socket *socket) {
  int error = socket->error;
  socket->error = 0;
  return -error;
}

void socket_wake(struct socket *socket, unsigned events) { epoll_wake(socket->inode, events); }

void socket_notify(struct socket *socket, unsigned events) {
  socket_wake(socket, events);
  if (socket->is_asynchronous && !socket->is_closed && socket->owner.pid == identity.process)
    host_signal_io();
}

static long wait_for(const struct message *message, int64_t timeout) {
  if (message->flags & MSG_DONTWAIT) return -EAGAIN;
  return wait_on(message->file, timeout ? timeout : WAIT_FOREVER);
}

long socket_would_block(struct socket *socket, const struct message *message) {
  socket->is_awaited = true;
  return wait_for(message, socket->options.receive_timeout);
}

long socket_send_would_block(const struct socket *socket, const struct message *message) {
  return wait_for(message, socket->options.send_timeout);
}

unsigned socket_always_writable(const struct socket *socket) {
  (void)socket;
  return POLLOUT | POLLWRNORM | POLLWRBAND;
}

long socket_broken_pipe(const struct message *message) {
  if (!(message->flags & MSG_NOSIGNAL)) host_raise(SIGPIPE);
  return -EPIPE;
}

long socket_deliver(struct socket *sender, struct socket *receiver, struct message *message,
                    size_t bytes, size_t cost) {
  if (receiver->is_peer) return peer_hear(sender, message, bytes);
  struct packet *packet = packet_fill(message->io, bytes, bytes, 0);
  packet->cost = cost;
  packet->envelope = run_allocate(sizeof *packet->envelope);
  *packet->envelope =
      (struct envelope){.sender = sender, .from = sender->own, .passed = message->passed};
  for (size_t i = 0; message->passed && i < message->passed->count; i++)
    file_retain(message->passed->files[i]);
  message->passed = NULL;
  sender->unread_cost += packet->cost;
  queue_append(&receiver->received, packet);
  socket_notify(receiver, POLLIN | POLLRDNORM);
  return (long)bytes;
}

long socket_lose(struct message *message) {
  size_t bytes = message->io->left;
  struct queue nowhere = {0};
  queue_append(&nowhere, packet_fill(message->io, bytes, bytes, 0));
  queue_consume(&nowhere, bytes);
  return (long)bytes;
}

void socket_drop_files(struct passed_files *passed) {
  if (!passed) return;
  for (size_t i = 0; i < passed->count; i++) file_release(passed->files[i]);
  run_free(passed, sizeof *passed);
}

// Reads `bytes` of the first packet, and returns the files that came with it.
static struct passed_files *consume(struct socket *socket, size_t bytes) {
  struct packet *packet = socket->received.first;
  struct envelope *envelope = packet->envelope;
  struct passed_files *passed = envelope->passed;
  if (envelope->sender->is_peer) peer_note_reader();
  envelope->passed = NULL;
  if (bytes == packet_bytes(packet)) {
    envelope->sender->unread_cost -= packet->cost;
    if (socket->family == AF_UNIX && socket_is_writable(envelope->sender))
      socket_wake(envelope->sender, POLLOUT | POLLWRNORM | POLLWRBAND);
    run_free(envelope, sizeof *envelope);
  }
  queue_consume(&socket->received, bytes);
  return passed;
}

void socket_purge(struct socket *socket) {
  while (socket->received.count)
    socket_drop_files(consume(socket, packet_bytes(socket->received.first)));
}

static void check_peek(const struct packet *packet, const struct message *message) {
  if (packet->envelope->passed && message->flags & MSG_PEEK)
    bail(WHY_CALL, "the run peeks at passed descriptors");
}

// A read of a stream ends with this packet.
static const struct packet *first_with_files(const struct queue *queue) {
  const struct packet *packet = queue->first;
  while (packet && !packet->envelope->passed) packet = packet->next;
  return packet;
}

long socket_receive_stream(struct socket *socket, struct message *message) {
  const struct packet *stop = first_with_files(&socket->received);
  if (stop) check_peek(stop, message);
  if (stop && !message->io->left) bail(WHY_CALL, "the run receives descriptors without data");
  size_t done;
  if (message->flags & MSG_TRUNC && socket->protocol == &tcp_protocol) {
    done = min_size(socket->received.bytes, message->io->left);
    message->io->left -= done;
  } else {
    done = queue_copy_out(&socket->received, message->io, stop);
  }
  for (size_t left = message->flags & MSG_PEEK ? 0 : done; left;) {
    size_t step = min_size(left, packet_bytes(socket->received.first));
    message->passed = consume(socket, step);
    left -= step;
  }
  return (long)done;
}

long socket_receive_datagram(struct socket *socket, struct message *message) {
  const struct packet *packet = socket->received.first;
  check_peek(packet, message);
  size_t bytes = packet_bytes(packet), taken = min_size(bytes, message->io->left);
  if (io_put(message->io, packet->data, taken) < taken) bail(WHY_CALL, "a fault loses a datagram");
  message->address = packet->envelope->from;
  message->local_host = packet->envelope->to;
  message->has_route = packet->envelope->has_route;
  if (taken < bytes) message->result_flags |= MSG_TRUNC;
  if (!(message->flags & MSG_PEEK)) message->passed = consume(socket, bytes);
  return (long)(message->flags & MSG_TRUNC ? bytes : taken);
}

long socket_receive(struct socket *socket, struct message *message) {
  bool wants_all = (message->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
  if (!wants_all || socket->type != SOCK_STREAM) return socket->protocol->receive(socket, message);
  size_t done = wait_skip_done(message->io);
  do {
    if (done && socket->error && !socket->received.count) {
      if (socket->family == AF_UNIX) socket_take_error(socket);  // TCP keeps it for the next call.
      break;
    }
    long result = socket->protocol->receive(socket, message);
    if (result < 0) return wait_keep_done(done, result);
    if (!result) break;
    done += result;
  } while (message->io->left && !message->passed);
  return (long)done;
}

void socket_start_message(struct message *message, struct file *file, struct io *io, int flags) {
  message->file = file;
  message->local_host = 0;
  message->io = io;
  message->flags = flags | (file->flags & O_NONBLOCK ? MSG_DONTWAIT : 0);
  message->result_flags = 0;
  message->address.length = 0;
  message->passed = NULL;
}

static long socket_read(struct file *file, struct io *io) {
  struct socket *socket = file->inode->socket;
  if (!io->left) return 0;
  struct message message;
  socket_start_message(&message, file, io, 0);
  long result = socket->protocol->receive(socket, &message);
  socket_drop_files(message.passed);
  return result;
}

static long socket_write(struct file *file, struct io *io) {
  struct socket *socket = file->inode->socket;
  struct message message;
  socket_start_message(&message, file, io, 0);
  return socket->protocol->send(socket, &message);
}

static unsigned socket_poll(struct file *file) {
  struct socket *socket = file->inode->socket;
  unsigned events = socket->protocol->poll(socket);
  if (socket->error) events |= POLLERR;
  if (socket->shut == SHUT_BOTH) events |= POLLHUP;
  if (socket->shut & SHUT_RECEIVING) events |= POLLIN | POLLRDNORM | POLLRDHUP;
  if (socket->received.count || socket->waiting_count) events |= POLLIN | POLLRDNORM;
  if (!(events & POLLIN)) socket->is_awaited = true;
  if (socket->protocol->listen && socket->state == SOCKET_FRESH) events |= POLLHUP;
  return events;
}

static long socket_unread_bytes(struct file *file) {
  struct socket *socket = file->inode->socket;
  const struct queue *queue = &socket->received;
  if (socket->state == SOCKET_LISTENING) return -EINVAL;
  if (socket->family == AF_NETLINK) return -ENOTTY;
  if (!queue->count) socket->is_awaited = true;
  return (long)(socket->type == SOCK_DGRAM && queue->count ? packet_bytes(queue->first)
                                                           : queue->bytes);
}

static void socket_release(struct file *file) {
  struct socket *socket = file->inode->socket;
  socket->is_closed = true;
  peer_hear_end(socket);
  socket->protocol->close(socket);
}

const struct file_kind socket_kind = {
    .read = socket_read,
    .write = socket_write,
    .poll = socket_poll,
    .unread_bytes = socket_unread_bytes,
    .release = socket_release,
};
