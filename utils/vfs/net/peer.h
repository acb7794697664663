// The input as the other end of one of the target's sockets.
//
// The peer is a client of whatever listens at the chosen place, or else a server for whatever
// connects there. It has an ordinary virtual socket without a descriptor. It reads every reply at
// once, and does all else in its turn, which comes when every thread of the target waits.
#pragma once

#include "net/socket.h"
#include "socket_input.h"

// With a peer there is no other process and no real network, and no plain fork to fall back on.
extern bool network_is_isolated;

// For an answer that depends on the outside, or on timing, where the code after it gives one that
// some machine could.
#define bail_unless_isolated(...)                \
  do {                                           \
    if (!network_is_isolated) bail(__VA_ARGS__); \
  } while (0)

// `dialogue_fd` is a real descriptor, or 0.
void peer_start(const struct peer_setting *setting, int dialogue_fd);

// Whether that is the chosen port, which no other socket should get by chance.
bool peer_has_port(int type, in_port_t port);

// The target has bound a socket to an address of its own choice.
void peer_note_bind(struct socket *socket, const struct address *address);

// The target finds nobody at `to`. Returns the peer's socket if the peer is the server there.
struct socket *peer_serve(const struct socket *caller, const struct address *to);

// The target has connected to the socket that peer_serve returned.
void peer_accept(struct socket *listener);

// The target accepts the peer's connection.
void peer_note_accept(void);

// Reads `bytes` of a message for the peer.
long peer_hear(struct socket *sender, struct message *message, size_t bytes);

// The target closes a socket, or the sending half of it.
void peer_hear_end(const struct socket *sender);

// The calling thread takes something that the peer has sent.
void peer_note_reader(void);

// Makes a call of the VFS and returns its outcome, or parks a thread that spins.
long peer_follow_call(call_handler *handler, const struct call *call);

// Whether the file is the target's end of the peer's connection, which takes any write at once.
bool peer_is_behind(const struct file *file);

// See vfs_idle.
long peer_take_turn(int64_t next_deadline, bool is_sleeping);

// See vfs_follow_fork.
call_handler peer_follow_fork;

// From now on they are kept up to date.
void peer_attach(struct peer_observations *observations);
