#include "net/loopback.h"

#include "net/probe.h"

enum {
  FIRST_FREE_PORT = 40000,
  LAST_FREE_PORT = 60999,
  SHORTEST_V6_ADDRESS = offsetof(struct sockaddr_in6, sin6_scope_id),
  ANY_HOST = 0,
};

// Both families keep the port in the same place.
static in_port_t port_of(const struct address *address) { return address->v4.sin_port; }

// The last 32 bits, in network order, which is all that tells our addresses apart.
static uint32_t host_of(const struct address *address) {
  return address->family == AF_INET ? address->v4.sin_addr.s_addr
                                    : address->v6.sin6_addr.s6_addr32[3];
}

static void set_host(struct address *address, uint32_t host) {
  *(address->family == AF_INET ? &address->v4.sin_addr.s_addr
                               : &address->v6.sin6_addr.s6_addr32[3]) = host;
}

static uint32_t home_host(int family) {
  return __builtin_bswap32(family == AF_INET ? INADDR_LOOPBACK : 1);
}

static bool is_ours(const struct address *address) {
  uint32_t host = __builtin_bswap32(host_of(address));
  if (address->family == AF_INET)
    return host == ANY_HOST || (host >> 24 == IN_LOOPBACKNET && (host & 0xffffff) != 0xffffff);
  const uint32_t *words = address->v6.sin6_addr.s6_addr32;
  return !words[0] && !words[1] && !words[2] && host <= 1;
}

static struct address plain_form(const struct socket *socket, const struct address *address) {
  if (address->family != socket->family || address->length < sizeof address->family)
    bail(WHY_CALL, "a socket is given an address of another family");
  if (address->length < (socket->family == AF_INET ? sizeof address->v4 : SHORTEST_V6_ADDRESS))
    fail(EINVAL);
  if (!is_ours(address)) bail(WHY_NETWORK, "the run uses an address beyond loopback");
  struct address plain = {.length = socket->own.length, .storage.ss_family = socket->family};
  plain.v4.sin_port = port_of(address);
  set_host(&plain, host_of(address));
  return plain;
}

static bool has_port(const struct socket *socket, int type, in_port_t port) {
  return socket->family != AF_UNIX && socket->type == type && port_of(&socket->own) == port;
}

static in_port_t free_port(int type) {
  static uint64_t taken_count;  // Journalled.
  while (FIRST_FREE_PORT + taken_count <= LAST_FREE_PORT) {
    in_port_t port = __builtin_bswap16(FIRST_FREE_PORT + taken_count);
    JOURNAL_SET(taken_count, taken_count + 1);
    const struct socket *holder = newest_socket;
    while (holder && !has_port(holder, type, port)) holder = holder->earlier;
    if (!holder) return port;
  }
  bail(WHY_QUOTA, "the run has used up its ports");
}

void loopback_take_port(struct socket *socket) {
  if (!port_of(&socket->own)) socket->own.v4.sin_port = free_port(socket->type);
  socket->is_bound = true;
}

void loopback_give_back(struct socket *socket) {
  socket->was_refused = true;
  if (!socket->has_chosen_address) set_host(&socket->own, ANY_HOST);
}

static bool have_flag(const struct socket *a, const struct socket *b, enum socket_flag flag) {
  return a->options.flags[flag] && b->options.flags[flag];
}

static bool is_in_the_way(const struct socket *other, const struct socket *socket,
                          const struct address *wanted) {
  bool had_connection = other->type == SOCK_STREAM && other->peer;
  if (other->is_closed && !had_connection) return false;
  if (other->family != socket->family) bail(WHY_CALL, "IPv4 and IPv6 sockets share a port");
  uint32_t host = host_of(&other->own);
  if (host != ANY_HOST && host_of(wanted) != ANY_HOST && host != host_of(wanted)) return false;
  if (have_flag(other, socket, FLAG_REUSE_PORT))
    bail(WHY_CALL, "sockets share a port with SO_REUSEPORT");
  if (have_flag(other, socket, FLAG_REUSE_ADDRESS) && other->state != SOCKET_LISTENING)
    return false;
  if (had_connection && (other->is_closed || other->state == SOCKET_FINISHED))
    bail(WHY_CALL, "a port may still be in TIME_WAIT");
  return true;
}

long loopback_bind(struct socket *socket, const struct address *address) {
  struct address wanted = plain_form(socket, address);
  if (socket->state == SOCKET_FINISHED || socket->was_refused)
    bail(WHY_CALL, "the run binds a used TCP socket");
  if (socket->is_bound) return -EINVAL;
  bool is_known = false;
  for (const struct socket *other = newest_socket; other; other = other->earlier) {
    if (!port_of(&wanted) || !has_port(other, socket->type, port_of(&wanted))) continue;
    if (is_in_the_way(other, socket, &wanted)) return -EADDRINUSE;
    is_known = true;
  }
  // A system may also lack ::1.
  if (!is_known && (port_of(&wanted) || socket->family == AF_INET6)) probe_address(socket, &wanted);
  socket->own = wanted;
  socket->has_chosen_address = true;
  loopback_take_port(socket);
  return 0;
}

struct address loopback_destination(const struct socket *socket, const struct address *address) {
  struct address plain = plain_form(socket, address);
  if (host_of(&plain) == ANY_HOST) {
    uint32_t own_host = host_of(&socket->own);
    set_host(&plain, own_host == ANY_HOST ? home_host(socket->family) : own_host);
  }
  return plain;
}

struct address loopback_source(const struct socket *socket) {
  struct address source = socket->own;
  if (host_of(&source) == ANY_HOST) set_host(&source, home_host(socket->family));
  return source;
}

static bool takes(const struct socket *socket, const struct address *from,
                  const struct address *to) {
  if (socket->is_closed) return false;
  if (host_of(&socket->own) != ANY_HOST && host_of(&socket->own) != host_of(to)) return false;
  if (socket->type == SOCK_STREAM) return socket->state == SOCKET_LISTENING;
  return socket->state != SOCKET_CONNECTED ||
         (host_of(&socket->remote) == host_of(from) && port_of(&socket->remote) == port_of(from));
}

struct socket *loopback_find(int type, const struct address *from, const struct address *to) {
  struct socket *found = NULL;
  bool is_known = false;
  for (struct socket *socket = newest_socket; socket; socket = socket->earlier) {
    if (!port_of(to) || !has_port(socket, type, port_of(to))) continue;
    if (socket->family != to->family) bail(WHY_CALL, "IPv4 and IPv6 sockets share a port");
    is_known |= host_of(&socket->own) == ANY_HOST || host_of(&socket->own) == host_of(to);
    if (!takes(socket, from, to)) continue;
    if (found) bail(WHY_CALL, "several sockets share a port");
    found = socket;
  }
  if (!is_known)
    bail(WHY_NETWORK, "port %u may belong to another process", __builtin_bswap16(port_of(to)));
  return found;
}
