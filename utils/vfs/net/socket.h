// Sockets whose peers are all in this process.
//
// Data arrives the moment it is sent. AF_UNIX buffers fill exactly as the kernel's do. What those
// of TCP and UDP hold depends on timing and tuning, so a send bails once they might be full.
#pragma once

#include "files/file.h"
#include "files/queue.h"
#include "net/address.h"

enum {
  MOST_PASSED_FILES = 253,
  LOCAL_DATAGRAM_OVERHEAD = 32,
  LARGEST_DATAGRAM = 65487,  // UDP splits or refuses a larger one, depending on the family.
};

struct passed_files {
  size_t count;
  struct file *files[MOST_PASSED_FILES];
};

struct envelope {
  struct socket *sender;
  struct address from;
  ip_host to;  // UDP only.
  bool has_route;
  struct passed_files *passed;
};

// One send or receive. A connect or accept is one without data.
struct message {
  struct file *file;  // NULL for the peer's, which never block.
  struct io *io;
  int flags;         // MSG_DONTWAIT is set for a file that does not block.
  int result_flags;  // Of a receive.
  struct address address;
  ip_host local_host;  // UDP: the one that it leaves from or came to, or 0.
  bool has_route;  // IPv4 notes the interface only if packet info is on when a datagram arrives.
  struct passed_files *passed;
};

struct socket;

struct protocol {
  long (*bind)(struct socket *socket, const struct address *address);
  long (*connect)(struct socket *socket, const struct message *call);
  long (*listen)(struct socket *socket);  // NULL for datagrams.
  long (*shutdown)(struct socket *socket, unsigned directions);
  long (*send)(struct socket *socket, struct message *message);
  long (*receive)(struct socket *socket, struct message *message);
  unsigned (*poll)(const struct socket *socket);  // Beyond the events that all sockets share.
  void (*close)(struct socket *socket);
};

extern const struct protocol local_stream_protocol, local_packet_protocol, local_datagram_protocol;
extern const struct protocol tcp_protocol, udp_protocol, netlink_protocol;

enum socket_state {
  SOCKET_FRESH,
  SOCKET_LISTENING,
  SOCKET_CONNECTED,
  SOCKET_FINISHED,  // A TCP connection that is over.
};

enum { SHUT_RECEIVING = 1, SHUT_SENDING = 2, SHUT_BOTH = 3 };

enum socket_flag {
  FLAG_REUSE_ADDRESS,
  FLAG_REUSE_PORT,
  FLAG_V6_ONLY,
  // These ask for control data with each message.
  FLAG_TIME_STAMP,
  FLAG_FINE_TIME_STAMP,
  FLAG_CREDENTIALS,
  FLAG_PACKET_INFO,
  FLAG_DESTINATION,
  FLAG_TTL,
  FLAG_TOS,
  FLAG_V6_PACKET_INFO,
  FLAG_V6_HOP_LIMIT,
  FLAG_V6_CLASS,
  SOCKET_FLAGS,
};

struct socket_options {
  bool flags[SOCKET_FLAGS];
  bool has_set_send_buffer;
  int send_buffer, receive_buffer;
  const struct stored_option *stored;
  int64_t receive_timeout, send_timeout;  // In nanoseconds; 0 for none.
  bool is_abortive;                       // SO_LINGER with no time: close resets the connection.
};

// Lasts until the end of the run, so that others may keep pointing at a closed one.
struct socket {
  const struct protocol *protocol;
  struct socket *earlier;
  struct inode *inode;
  int family, type;
  enum socket_state state;
  unsigned shut;
  int error;
  bool is_bound, is_closed;
  bool is_accepted;  // The server's end of a connection, which only borrows its address.
  bool is_peer;      // The input's own end.
  bool is_chosen;    // It is bound to the place where the peer calls.
  bool is_drain;     // AF_UNIX: what is sent here vanishes.
  bool is_awaited;   // The target has looked for more since the peer's last turn.
  bool has_chosen_host, has_chosen_port;  // TCP and UDP: through bind.
  bool was_refused;                       // TCP: a connect has failed.
  bool is_connecting;                     // TCP: connect has said EINPROGRESS, and not yet 0.
  bool has_received_end;                  // TCP: the peer's FIN.
  struct address own, remote;
  struct socket *peer;
  struct queue received;
  size_t unread_cost;                           // Of what it has sent and nobody has read.
  struct socket *next_waiting, *first_waiting;  // Connections that wait to be accepted.
  unsigned waiting_count, backlog;
  struct socket_options options;
  struct f_owner_ex owner;  // Who gets SIGIO, and would get SIGURG.
  bool is_asynchronous;     // Its file has O_ASYNC.
};

extern const struct file_kind socket_kind;
extern struct socket *newest_socket;  // Journalled.
extern bool has_used_sockets;

// Fails unless `fd` is a socket.
struct socket *socket_at(long fd);

static inline bool socket_is_internet(const struct socket *socket) {
  return socket->family == AF_INET || socket->family == AF_INET6;
}

// Adds MSG_DONTWAIT to `flags` if the file does not block.
void socket_start_message(struct message *message, struct file *file, struct io *io, int flags);

struct socket *socket_new(int family, int type);
struct file *socket_new_file(struct socket *socket, int flags);

// Makes the server's end of a connection, and queues it at the listener.
struct socket *socket_add_waiting(struct socket *listener, struct socket *client);

// NULL if none waits.
struct socket *socket_take_waiting(struct socket *listener);

// Returns the negated pending error, and clears it.
long socket_take_error(struct socket *socket);

void socket_wake(struct socket *socket, unsigned events);

// The same for what comes from the other end, of which O_ASYNC also tells by a signal.
void socket_notify(struct socket *socket, unsigned events);

// For a receive or accept that finds nothing, and a send that finds no room.
long socket_would_block(struct socket *socket, const struct message *message);
long socket_send_would_block(const struct socket *socket, const struct message *message);

// The protocol's receive, repeated for MSG_WAITALL.
long socket_receive(struct socket *socket, struct message *message);

// EPIPE, with its signal.
long socket_broken_pipe(const struct message *message);

static inline bool socket_is_writable(const struct socket *socket) {
  return 4 * socket->unread_cost < (size_t)socket->options.send_buffer;
}

unsigned socket_always_writable(const struct socket *socket);

// Moves `bytes` of the message, and its files, into the receiver's queue.
long socket_deliver(struct socket *sender, struct socket *receiver, struct message *message,
                    size_t bytes, size_t cost);

// Takes a message that nobody will get.
long socket_lose(struct message *message);

// The queue is not empty.
long socket_receive_stream(struct socket *socket, struct message *message);
long socket_receive_datagram(struct socket *socket, struct message *message);

void socket_purge(struct socket *socket);
void socket_drop_files(struct passed_files *passed);

// How much a connected TCP socket is sure to be able to send at once.
size_t tcp_room(const struct socket *socket);

bool socket_knows_request(unsigned request);
long socket_ioctl(struct socket *socket, unsigned request, long argument);
void socket_set_asynchronous(struct socket *socket, bool is_on);
long socket_fcntl(struct socket *socket, int command, long argument);
void socket_forget_interfaces(void);
