#include "net/loopback.h"

#include "net/peer.h"
#include "net/probe.h"

enum {
  FIRST_FREE_PORT = 40000,
  LAST_FREE_PORT = 60999,
  SHORTEST_V6_ADDRESS = offsetof(struct sockaddr_in6, sin6_scope_id),
};

// For old programs' sake, some calls of IPv4 take an address whose family was never filled in.
static ip_host checked_host(const struct address *address, int family, bool may_lack_family) {
  if (address->family != family || address->length < sizeof address->family) {
    bail_unless_isolated(WHY_CALL, "a socket is given an address of another family");
    if (!may_lack_family || family != AF_INET || address->family != AF_UNSPEC) fail(EAFNOSUPPORT);
  }
  if (address->length < (family == AF_INET ? sizeof address->v4 : SHORTEST_V6_ADDRESS))
    fail(EINVAL);
  ip_host host = family == AF_INET ? ip_from_v4(address->v4.sin_addr) : address_host(address);
  if (!ip_is_any(host) && !ip_is_loopback(host))
    bail_unless_isolated(WHY_NETWORK, "the run uses an address beyond loopback");
  return host;
}

static bool has_port(const struct socket *socket, int type, in_port_t port) {
  return socket_is_internet(socket) && socket->type == type && address_port(&socket->own) == port;
}

static in_port_t free_port(int type) {
  static uint64_t taken_count;  // Journalled.
  while (FIRST_FREE_PORT + taken_count <= LAST_FREE_PORT) {
    in_port_t port = __builtin_bswap16(FIRST_FREE_PORT + taken_count);
    JOURNAL_SET(taken_count, taken_count + 1);
    const struct socket *holder = newest_socket;
    while (holder && !has_port(holder, type, port)) holder = holder->earlier;
    if (!holder && !peer_has_port(type, port)) return port;
  }
  bail(WHY_QUOTA, "the run has used up its ports");
}

void loopback_take_port(struct socket *socket) {
  if (!address_port(&socket->own)) socket->own.v4.sin_port = free_port(socket->type);
  socket->is_bound = true;
}

void loopback_give_back(struct socket *socket) {
  if (!socket->has_chosen_host) address_set_host(&socket->own, ip_any(socket->family));
}

static bool host_covers(const struct socket *socket, ip_host own, ip_host host) {
  if (own == HOST_ANY_V6) return !ip_is_v4(host) || !socket->options.flags[FLAG_V6_ONLY];
  return own == host || (own == HOST_ANY_V4 && ip_is_v4(host));
}

bool loopback_covers(const struct socket *socket, ip_host host) {
  return host_covers(socket, address_host(&socket->own), host);
}

static bool have_flag(const struct socket *a, const struct socket *b, enum socket_flag flag) {
  return a->options.flags[flag] && b->options.flags[flag];
}

static bool is_in_the_way(const struct socket *other, const struct socket *socket, ip_host wanted) {
  bool had_connection = other->type == SOCK_STREAM && other->peer;
  if (other->is_peer || (other->is_closed && !had_connection)) return false;
  // A datagram socket of both stacks keeps its port in IPv4 when it connects over IPv6.
  bool holds_v4_port =
      other->type == SOCK_DGRAM && other->family == AF_INET6 && !other->options.flags[FLAG_V6_ONLY];
  if (!loopback_covers(other, wanted) && !host_covers(socket, wanted, address_host(&other->own)) &&
      !(holds_v4_port && wanted == HOST_ANY_V4))
    return false;
  if (have_flag(other, socket, FLAG_REUSE_PORT)) return false;
  if (have_flag(other, socket, FLAG_REUSE_ADDRESS) && other->state != SOCKET_LISTENING)
    return false;
  if (!had_connection || (!other->is_closed && other->state != SOCKET_FINISHED)) return true;
  bail_unless_isolated(WHY_CALL, "a port may still be in TIME_WAIT");
  return false;
}

bool loopback_has_rival(const struct socket *socket) {
  for (const struct socket *other = newest_socket; other; other = other->earlier)
    if (other != socket && other->state == SOCKET_LISTENING &&
        has_port(other, socket->type, address_port(&socket->own)) &&
        is_in_the_way(other, socket, address_host(&socket->own)))
      return true;
  return false;
}

long loopback_bind(struct socket *socket, const struct address *address) {
  ip_host host = checked_host(address, socket->family, !address->v4.sin_addr.s_addr);
  in_port_t port = address_port(address);
  if (socket->state == SOCKET_FINISHED || socket->was_refused)
    bail_unless_isolated(WHY_CALL, "the run binds a used TCP socket");
  if (socket->is_bound || (ip_is_v4(host) && socket->options.flags[FLAG_V6_ONLY])) return -EINVAL;
  bool is_known = false;
  for (const struct socket *other = newest_socket; port && other; other = other->earlier) {
    if (!has_port(other, socket->type, port)) continue;
    if (is_in_the_way(other, socket, host)) return -EADDRINUSE;
    is_known |= loopback_covers(other, host);
  }
  struct address wanted = address_make(socket->family, host, port);
  // A system may also lack ::1.
  if (!is_known && (port || socket->family == AF_INET6)) probe_address(socket, &wanted);
  socket->own = wanted;
  socket->has_chosen_host = !ip_is_any(host);
  socket->has_chosen_port = port;
  if (socket->has_chosen_host && !ip_is_v4(host)) socket->options.flags[FLAG_V6_ONLY] = true;
  loopback_take_port(socket);
  if (port) peer_note_bind(socket, &socket->own);
  return 0;
}

struct address loopback_destination(const struct socket *socket, const struct address *address) {
  // UDP of IPv6 also takes the addresses of IPv4 as they are.
  bool is_plain_v4 = socket->type == SOCK_DGRAM && address->family == AF_INET;
  ip_host host =
      checked_host(address, is_plain_v4 ? AF_INET : socket->family, socket->type == SOCK_DGRAM);
  ip_host own = address_host(&socket->own);
  if (ip_is_v4(host) && socket->options.flags[FLAG_V6_ONLY]) fail(ENETUNREACH);
  if (own != HOST_ANY_V6 && ip_is_v4(own) != ip_is_v4(host)) {
    bail_unless_isolated(WHY_CALL, "a socket mixes IPv4 and IPv6");
    fail(ENETUNREACH);
  }
  if (ip_is_any(host)) host = ip_is_any(own) ? ip_home_for(host) : own;
  return address_make(socket->family, host, address_port(address));
}

struct address loopback_source(const struct socket *socket, const struct address *to) {
  struct address source = socket->own;
  ip_host own = address_host(&source);
  if (ip_is_any(own) || ip_is_group(own)) address_set_host(&source, ip_home_for(address_host(to)));
  return source;
}

// How well the socket fits, as the kernel ranks them. 0 if it does not take the packet.
static int fitness(const struct socket *socket, const struct address *from) {
  if (socket->is_closed) return 0;
  bool is_connected = socket->state == SOCKET_CONNECTED;
  if (socket->type == SOCK_STREAM && socket->state != SOCKET_LISTENING) return 0;
  if (is_connected && (address_host(&socket->remote) != address_host(from) ||
                       address_port(&socket->remote) != address_port(from)))
    return 0;
  return 1 + (socket->family == AF_INET) + 2 * is_connected +
         4 * !ip_is_any(address_host(&socket->own));
}

struct socket *loopback_find(int type, const struct address *from, const struct address *to) {
  struct socket *found = NULL;
  int best = 0;
  bool is_known = false, is_tied = false;
  for (struct socket *socket = newest_socket; address_port(to) && socket;
       socket = socket->earlier) {
    if (!has_port(socket, type, address_port(to)) || !loopback_covers(socket, address_host(to)))
      continue;
    is_known = true;
    int score = fitness(socket, from);
    if (!score || score < best) continue;
    is_tied = score == best;
    // The kernel would choose by a hash. The oldest that the target waits on is as good.
    if (!is_tied || socket->is_awaited || !found->is_awaited) found = socket;
    best = score;
  }
  if (is_tied) bail_unless_isolated(WHY_CALL, "several sockets share a port");
  if (!is_known)
    bail_unless_isolated(WHY_NETWORK, "port %u may belong to another process",
                         __builtin_bswap16(address_port(to)));
  return found;
}
