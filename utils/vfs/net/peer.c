#include "net/peer.h"

#include <poll.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "files/pipe.h"
#include "files/wait.h"
#include "net/loopback.h"
#include "net/place.h"
#include "net/script.h"
#include "vfs.h"

#define MILLISECONDS 1000000L

// How long the peer lets a target sleep and tick. None of this time is real.
enum { MEETING_WAITS = 1000, STEP_WAITS = 8 };
#define STEP_PATIENCE (10000 * MILLISECONDS)
// Event loops put work off with a short timer, which may still run after the last message.
#define GRACE (20 * MILLISECONDS)

enum { MOST_SPINS = 256 };
#define SPIN_PAUSE MILLISECONDS
#define PAUSED SIZE_MAX  // As the progress of a call that has not begun.

enum stage { STAGE_MEETING, STAGE_TALKING, STAGE_LINGERING, STAGE_LEAVING };

// In run memory, so that a rewind puts it back.
static struct peer {
  enum stage stage;
  struct socket *socket;
  struct address to;            // UDP: where the messages go.
  struct socket *local_target;  // The same for datagrams of AF_UNIX.
  bool target_listens;          // So the peer is a client.
  bool is_server, has_spoken, has_heard_end;
  unsigned spins;  // Calls in a row that have found nothing to do.
  unsigned waits;  // Since the target last took something.
  int64_t waited;
  // The thread that has last taken a message, until it waits for a file again.
  const struct call_wait *busy_reader;
} * peer;

bool network_is_isolated;
static struct peer_observations unseen, *seen = &unseen;

void peer_start(const struct peer_setting *setting, int dialogue_fd) {
  if (!setting || setting->kind == PEER_NONE) return;
  network_is_isolated = true;
  peer = run_new(sizeof *peer);
  peer->target_listens = setting->is_client;
  place_start(setting);
  script_start(setting->delimiter, dialogue_fd);
}

void peer_attach(struct peer_observations *observations) { seen = observations; }

static void note_place(const struct socket *socket, const struct address *address) {
  if (!seen->has_met) place_add_to_list(seen->places, socket, address);
}

void peer_note_bind(struct socket *socket, const struct address *address) {
  if (!peer || socket->is_peer) return;
  note_place(socket, address);
  socket->is_chosen = place_is_chosen(socket, address);
  if (socket->is_chosen) peer->target_listens = seen->has_bound = true;
}

static void renew_patience(void) {
  peer->waits = 0;
  peer->waited = 0;
}

void peer_note_reader(void) {
  peer->busy_reader = thread_wait;
  renew_patience();
}

static bool has_nothing_unread(const struct call *call) {
  int bytes;
  return (unsigned)call->arg[1] == FIONREAD &&
         !host_copy(&bytes, (const void *)call->arg[2], sizeof bytes) && !bytes;
}

static bool has_found_nothing(const struct call *call, long result) {
  switch (call->number) {
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return result >= 0 && wait_found_at_most_room();
    case SYS_ioctl: return !result && has_nothing_unread(call);
    default: return result == -EAGAIN;
  }
}

// A thread that never waits would never give the peer its turn. The kernel too may take the core
// away from it for a moment, just before a call. The pause outlasts the calls of other spinners,
// or they would never all wait at once.
static bool pauses(const struct call *call) {
  struct call_wait *wait = thread_wait;
  bool is_spinning = peer->spins >= MOST_SPINS;
  if (wait->done != PAUSED) {
    // The host itself closes descriptors, and cannot wait.
    if (!is_spinning || wait->is_repeat || call->number == SYS_close) return false;
    *wait =
        (struct call_wait){.time_left = SPIN_PAUSE, .retry_after = WAIT_FOREVER, .done = PAUSED};
    return true;
  }
  if (is_spinning && wait->time_left && !wait->is_interrupted) return true;
  peer->spins = 0;
  *wait = (struct call_wait){0};  // The call itself is yet to have its first try.
  return false;
}

static long count_spin(const struct call *call, long result) {
  // Each call of a spinner makes the waiting threads try again.
  if (result == CALL_BLOCKED && wait_is_repeat()) return result;
  peer->spins = has_found_nothing(call, result) ? peer->spins + 1 : 0;
  return result;
}

long peer_follow_call(call_handler *handler, const struct call *call) {
  long result = pauses(call) ? CALL_BLOCKED : count_spin(call, outcome_of(handler, call));
  if (result == CALL_BLOCKED && peer->busy_reader == thread_wait) peer->busy_reader = NULL;
  return result;
}

bool peer_is_behind(const struct file *file) {
  const struct socket *other = file->kind == &socket_kind ? file->inode->socket->peer : NULL;
  return other && other->is_peer;
}

static void open_socket(int family, int type) {
  peer->socket = socket_new(family, type);
  peer->socket->is_peer = true;
  peer->has_heard_end = false;
}

static void meet(void) {
  peer->stage = STAGE_TALKING;
  renew_patience();
  seen->has_met = true;
}

void peer_note_accept(void) { meet(); }

// A client may try its next server, or go on with the one that has answered a multicast.
static struct socket *serve_again(const struct socket *caller, const struct address *to) {
  struct socket *own = peer->socket;
  if (own->type != SOCK_DGRAM) return NULL;
  if (caller->family == AF_UNIX) return own;
  own->family = caller->family;
  own->own = *to;
  return own;
}

struct socket *peer_serve(const struct socket *caller, const struct address *to) {
  if (!peer || caller->is_peer) return NULL;
  note_place(caller, to);
  if (peer->target_listens || !place_is_chosen(caller, to)) return NULL;
  if (peer->socket && caller->type == SOCK_DGRAM) return serve_again(caller, to);
  // There is one connection, but a client may first try whether its server is there.
  if (peer->socket && (peer->has_spoken || !peer->has_heard_end)) return NULL;
  open_socket(caller->family, caller->type);
  peer->is_server = peer->socket->is_bound = seen->has_called = true;
  peer->socket->own = *to;
  if (caller->type != SOCK_DGRAM) peer->socket->state = SOCKET_LISTENING;
  return peer->socket;
}

void peer_accept(struct socket *listener) {
  peer->socket = socket_take_waiting(listener);
  peer->socket->is_peer = listener->is_closed = true;
  meet();
}

// As a server of datagrams, the peer answers whoever has spoken last.
static void turn_to(struct socket *sender) {
  if (peer->stage == STAGE_MEETING) meet();
  peer->local_target = sender;
  if (sender->family == AF_UNIX) return;
  struct address from = loopback_source(sender, &peer->socket->own);
  peer->to = address_make(peer->socket->family, address_host(&from), address_port(&from));
}

long peer_hear(struct socket *sender, struct message *message, size_t bytes) {
  if (peer->is_server && sender->type == SOCK_DGRAM) turn_to(sender);
  script_record_remark(true, bytes);
  for (size_t done = 0; done < bytes;) {
    char block[PAGE_BYTES];
    size_t step = min_size(bytes - done, sizeof block), got = io_get(message->io, block, step);
    if (got < step) io_abandon(done + got);
    script_record_bytes(block, step);
    done += step;
  }
  if (sender->family == AF_UNIX) socket_wake(sender, POLLOUT | POLLWRNORM | POLLWRBAND);
  return (long)bytes;
}

void peer_hear_end(const struct socket *sender) {
  if (!peer || !sender->peer || sender->peer != peer->socket || sender->type == SOCK_DGRAM) return;
  if (!peer->has_heard_end) script_record_end(true);
  peer->has_heard_end = true;
}

// The side that is left behind stays silent, but keeps its ends of pipes and socket pairs open.
long peer_follow_fork(const struct call *unused) {
  (void)unused;
  if (!seen->is_heard) seen->fork_count++;
  peer->busy_reader = NULL;
  for (size_t fd = 0; fd < descriptors.capacity; fd++) {
    struct file *file = descriptors.slots[fd].file;
    if (!file) continue;
    bool is_connected = file->kind == &socket_kind && file->inode->socket->peer;
    if (file->kind == &pipe_kind || (is_connected && !peer_is_behind(file))) file_retain(file);
  }
  return 0;
}

static bool is_open_to_callers(const struct socket *socket) {
  if (socket->is_closed || !socket->is_bound || socket->family == AF_NETLINK) return false;
  return socket->state == (socket->type == SOCK_DGRAM ? SOCKET_FRESH : SOCKET_LISTENING);
}

// One that the target waits on, by IPv4 if it can, and the oldest among equals.
static struct socket *find_listener(void) {
  struct socket *found = NULL;
  int best = 0;
  for (struct socket *socket = newest_socket; socket; socket = socket->earlier) {
    bool is_connected_udp = socket->protocol == &udp_protocol && !socket->is_closed;
    if (!socket->is_chosen || !(is_open_to_callers(socket) || is_connected_udp)) continue;
    bool takes_home = socket->family != AF_UNIX && loopback_covers(socket, HOST_HOME_V4);
    int score = 2 * socket->is_awaited + takes_home;
    if (score < best) continue;
    found = socket;
    best = score;
  }
  return found;
}

static void dial_local(struct socket *listener) {
  open_socket(AF_UNIX, listener->type);
  if (listener->type != SOCK_DGRAM) {
    socket_add_waiting(listener, peer->socket);
    return;
  }
  peer->local_target = listener;
  peer->socket->protocol->bind(peer->socket, &peer->socket->own);  // So that it can be answered.
}

static void dial_internet(const struct socket *listener) {
  ip_host host = address_host(&listener->own);
  if (ip_is_any(host)) host = loopback_covers(listener, HOST_HOME_V4) ? HOST_HOME_V4 : HOST_HOME_V6;
  int family = ip_is_v4(host) ? AF_INET : AF_INET6;
  open_socket(family, listener->type);
  peer->to = address_make(family, host, address_port(&listener->own));
  if (listener->type == SOCK_STREAM) {
    peer->socket->protocol->connect(peer->socket, &(struct message){.address = peer->to});
  } else if (listener->state == SOCKET_CONNECTED) {
    peer->socket->own =
        address_make(family, address_host(&listener->remote), address_port(&listener->remote));
  }
}

// The target's socket that the next message would reach, or NULL.
static struct socket *target_end(void) {
  const struct socket *own = peer->socket;
  struct socket *end = own->type == SOCK_DGRAM ? peer->local_target : own->peer;
  if (own->protocol == &udp_protocol) {
    struct address from = loopback_source(own, &peer->to);
    end = loopback_find(SOCK_DGRAM, &from, &peer->to);
  }
  return end && !end->is_closed ? end : NULL;
}

static long wait_to_meet(int64_t next_deadline) {
  if (next_deadline != WAIT_FOREVER && peer->waits++ < MEETING_WAITS) return VFS_IDLE_PATIENT;
  bail(WHY_NETWORK, peer->target_listens ? "the target never serves the chosen socket"
                                         : "the target never uses the chosen socket");
}

static long try_to_meet(int64_t next_deadline) {
  struct socket *listener = peer->socket ? NULL : find_listener();
  if (!listener || !listener->is_awaited) return wait_to_meet(next_deadline);
  if (listener->family == AF_UNIX)
    dial_local(listener);
  else
    dial_internet(listener);
  if (listener->type == SOCK_DGRAM) meet();
  return VFS_IDLE_NEWS;
}

static bool lets_time_pass(int64_t next_deadline) {
  if (peer->waits >= STEP_WAITS || next_deadline > STEP_PATIENCE - peer->waited) return false;
  peer->waits++;
  peer->waited += next_deadline;
  return true;
}

// With edge-triggered epoll, a target need not look at an empty socket again.
static bool wants_more(const struct socket *end) {
  return end->is_awaited || (end->inode->watches && !end->received.count && !peer->busy_reader);
}

// A stream gets a long message in pieces, as through a real window. A datagram has a largest size.
static size_t room_for_message(void) {
  const struct socket *own = peer->socket;
  if (own->protocol == &udp_protocol) return LARGEST_DATAGRAM;
  if (own->protocol == &tcp_protocol) return tcp_room(own) ? tcp_room(own) : IO_MOST_BYTES;
  return own->options.send_buffer - LOCAL_DATAGRAM_OVERHEAD;
}

// Returns false for an empty message, which a stream cannot carry.
static bool send_message(struct socket *end) {
  struct socket *own = peer->socket;
  size_t bytes;
  const uint8_t *data = script_take(&bytes, room_for_message(), own->type != SOCK_STREAM);
  if (!bytes && own->type == SOCK_STREAM) return false;
  script_record_remark(false, bytes);
  script_record_bytes(data, bytes);
  struct io io;
  io_start(&io, (long)data, bytes);
  struct message message = {.io = &io, .flags = MSG_DONTWAIT | MSG_NOSIGNAL};
  if (own->protocol == &udp_protocol) message.address = peer->to;
  if (own->protocol == &local_datagram_protocol)
    socket_deliver(own, end, &message, bytes, 0);
  else
    own->protocol->send(own, &message);
  peer->has_spoken = true;
  end->is_awaited = false;
  return true;
}

// Only the sending half, so that late replies do not end in SIGPIPE.
static long leave(struct socket *end) {
  peer->stage = STAGE_LEAVING;
  if (!end || end->type == SOCK_DGRAM) return VFS_IDLE_DONE;
  script_record_end(false);
  peer->socket->protocol->shutdown(peer->socket, SHUT_SENDING);
  end->is_awaited = false;
  return VFS_IDLE_NEWS;
}

static void note_awaited_listener(void) {
  for (const struct socket *socket = newest_socket; socket; socket = socket->earlier)
    if (socket->is_awaited && is_open_to_callers(socket) &&
        (socket->has_chosen_port || socket->family == AF_UNIX))
      place_spell(seen->awaited_place, sizeof seen->awaited_place, socket, &socket->own);
}

long peer_take_turn(int64_t next_deadline, bool is_sleeping) {
  if (!peer) {
    if (!has_read_input) note_awaited_listener();
    return VFS_IDLE_NOTHING;
  }
  peer->spins = 0;
  if (peer->stage == STAGE_MEETING) return try_to_meet(next_deadline);
  struct socket *end = target_end();
  if (end && !wants_more(end) && lets_time_pass(next_deadline)) return VFS_IDLE_PATIENT;
  if (end) seen->is_heard = true;
  while (script_has_more() && end && !(peer->socket->shut & SHUT_SENDING))
    if (send_message(end)) return VFS_IDLE_NEWS;
  // A batch that is not full comes only at the socket's timeout.
  bool has_unread_datagrams = end && end->type == SOCK_DGRAM && end->received.count;
  if (has_unread_datagrams && lets_time_pass(next_deadline)) return VFS_IDLE_PATIENT;
  // A handler that sleeps has not finished.
  if (is_sleeping && peer->busy_reader && lets_time_pass(next_deadline)) return VFS_IDLE_PATIENT;
  if (peer->stage == STAGE_TALKING) {
    peer->stage = STAGE_LINGERING;
    if (next_deadline <= GRACE) return VFS_IDLE_PATIENT;
  }
  return peer->stage == STAGE_LINGERING ? leave(end) : VFS_IDLE_DONE;
}
