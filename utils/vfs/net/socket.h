// Sockets whose peers are all in this process.
//
// Data arrives the moment it is sent. AF_UNIX buffers fill exactly as the kernel's do. What those
// of TCP and UDP hold depends on timing and tuning, so a send bails once they might be full.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "files/file.h"
#include "files/queue.h"

enum { MOST_PASSED_FILES = 253 };

struct address {
  socklen_t length;
  union {
    sa_family_t family;
    struct sockaddr_un local;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
  };
};

struct passed_files {
  size_t count;
  struct file *files[MOST_PASSED_FILES];
};

struct envelope {
  struct socket *sender;
  struct address from;
  struct passed_files *passed;
};

// One send or receive.
struct message {
  struct io *io;
  int flags;         // MSG_DONTWAIT is set for a file that does not block.
  int result_flags;  // Of a receive.
  struct address address;
  struct passed_files *passed;
};

struct socket;

struct protocol {
  long (*bind)(struct socket *socket, const struct address *address);
  long (*connect)(struct socket *socket, const struct address *address, bool may_block);
  long (*listen)(struct socket *socket);  // NULL for datagrams.
  long (*shutdown)(struct socket *socket, unsigned directions);
  long (*send)(struct socket *socket, struct message *message);
  long (*receive)(struct socket *socket, struct message *message);
  unsigned (*poll)(const struct socket *socket);  // Beyond the events that all sockets share.
  void (*close)(struct socket *socket);
};

extern const struct protocol local_stream_protocol, local_packet_protocol, local_datagram_protocol;
extern const struct protocol tcp_protocol, udp_protocol;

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
  FLAG_KEEP_ALIVE,
  FLAG_BROADCAST,
  FLAG_NO_DELAY,
  FLAG_V6_ONLY,
  SOCKET_FLAGS,
};

// Numbers that a socket stores, but that change nothing between two ends on the loopback device.
enum { SOCKET_HINTS = 7 };

struct socket_options {
  bool flags[SOCKET_FLAGS];
  bool has_set_hint[SOCKET_HINTS];
  int hints[SOCKET_HINTS];
  bool has_set_send_buffer;
  int send_buffer, receive_buffer;
  int64_t receive_timeout;  // In nanoseconds; 0 for none.
  bool is_abortive;         // SO_LINGER with no time: close resets the connection.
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
  bool is_accepted;         // The server's end of a connection, which only borrows its address.
  bool has_chosen_address;  // TCP and UDP: through bind.
  bool was_refused;         // TCP: a connect has failed.
  bool is_connecting;       // TCP: connect has said EINPROGRESS, and not yet 0.
  bool has_received_end;    // TCP: the peer's FIN.
  struct address own, remote;
  struct socket *peer;
  struct queue received;
  size_t unread_cost;                           // Of what it has sent and nobody has read.
  struct socket *next_waiting, *first_waiting;  // Connections that wait to be accepted.
  unsigned waiting_count, backlog;
  struct socket_options options;
};

extern const struct file_kind socket_kind;
extern struct socket *newest_socket;  // Journalled.
extern bool has_used_sockets;

// Fails unless `fd` is a socket.
struct socket *socket_at(long fd);

// Copy an address from and to the target. `length_pointer` is a socklen_t of the target's.
void socket_read_address(struct address *address, long from, int length);
long socket_write_address(const struct address *address, long to, long length_pointer);

// Adds MSG_DONTWAIT to `flags` if the file does not block.
void socket_start_message(struct message *message, const struct file *file, struct io *io,
                          int flags);

struct socket *socket_new(int family, int type);
struct file *socket_new_file(struct socket *socket, int flags);

// Makes the server's end of a connection, and queues it at the listener.
struct socket *socket_add_waiting(struct socket *listener, struct socket *client);

// NULL if none waits.
struct socket *socket_take_waiting(struct socket *listener);

// Returns the negated pending error, and clears it.
long socket_take_error(struct socket *socket);

void socket_wake(struct socket *socket, unsigned events);

// For a receive or accept that finds nothing: EAGAIN, perhaps after the timeout, or a bail.
long socket_would_block(const struct socket *socket, int message_flags);

// EPIPE, with its signal.
long socket_broken_pipe(const struct message *message);

static inline bool socket_is_writable(const struct socket *socket) {
  return 4 * socket->unread_cost < (size_t)socket->options.send_buffer;
}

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
