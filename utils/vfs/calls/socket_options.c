// getsockopt and setsockopt.
//
// The kernel checks and rounds the value of each number that is listed here. Any other option
// bails, except in an isolated network, which keeps the value and ignores it.

#include <netinet/tcp.h>
#include <sys/time.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "core/clock.h"
#include "net/peer.h"
#include "net/probe.h"
#include "tree/access.h"

enum { LONGEST_VALUE = 512, LOOPBACK_SEGMENT_BYTES = 65483, LOOPBACK_MTU = 65536 };

// A hint changes nothing between two ends on the loopback device.
#define HINT SOCKET_FLAGS

static const struct number_option {
  int level, name;
  enum socket_flag flag;
  bool is_approximate;  // It reports on a packet, and only the input's packets are all alike.
} number_options[] = {
    {SOL_SOCKET, SO_REUSEADDR, FLAG_REUSE_ADDRESS, false},
    {SOL_SOCKET, SO_REUSEPORT, FLAG_REUSE_PORT, false},
    {SOL_SOCKET, SO_KEEPALIVE, HINT, false},
    {SOL_SOCKET, SO_BROADCAST, HINT, false},
    {SOL_SOCKET, SO_SNDBUF, HINT, false},
    {SOL_SOCKET, SO_RCVBUF, HINT, false},
    {SOL_SOCKET, SO_TIMESTAMP, FLAG_TIME_STAMP, true},
    {SOL_SOCKET, SO_TIMESTAMPNS, FLAG_FINE_TIME_STAMP, true},
    {SOL_SOCKET, SO_PASSCRED, FLAG_CREDENTIALS, true},
    {IPPROTO_TCP, TCP_NODELAY, HINT, false},
    {IPPROTO_TCP, TCP_KEEPIDLE, HINT, false},
    {IPPROTO_TCP, TCP_KEEPINTVL, HINT, false},
    {IPPROTO_TCP, TCP_KEEPCNT, HINT, false},
    {IPPROTO_TCP, TCP_USER_TIMEOUT, HINT, false},
    {IPPROTO_IP, IP_TOS, HINT, false},
    {IPPROTO_IP, IP_TTL, HINT, false},
    {IPPROTO_IP, IP_MTU_DISCOVER, HINT, false},
    {IPPROTO_IP, IP_PKTINFO, FLAG_PACKET_INFO, false},
    {IPPROTO_IP, IP_RECVORIGDSTADDR, FLAG_DESTINATION, false},
    {IPPROTO_IP, IP_RECVTTL, FLAG_TTL, true},
    {IPPROTO_IP, IP_RECVTOS, FLAG_TOS, true},
    {IPPROTO_IPV6, IPV6_TCLASS, HINT, false},
    {IPPROTO_IPV6, IPV6_UNICAST_HOPS, HINT, false},
    {IPPROTO_IPV6, IPV6_V6ONLY, FLAG_V6_ONLY, false},
    {IPPROTO_IPV6, IPV6_RECVPKTINFO, FLAG_V6_PACKET_INFO, false},
    {IPPROTO_IPV6, IPV6_RECVHOPLIMIT, FLAG_V6_HOP_LIMIT, true},
    {IPPROTO_IPV6, IPV6_RECVTCLASS, FLAG_V6_CLASS, true},
};

// The newest comes first. An accepted socket shares its listener's list, so none ever changes.
struct stored_option {
  const struct stored_option *earlier;
  int level, name;
  size_t bytes;
  char value[];
};

static const struct number_option *find_number(int level, int name) {
  for (size_t i = 0; i < COUNT_OF(number_options); i++) {
    const struct number_option *option = &number_options[i];
    if (option->level == level && option->name == name)
      return option->is_approximate && !network_is_isolated ? NULL : option;
  }
  return NULL;
}

static const struct stored_option *find_stored(const struct socket *socket, int level, int name) {
  const struct stored_option *option = socket->options.stored;
  while (option && (option->level != level || option->name != name)) option = option->earlier;
  return option;
}

static void store(struct socket *socket, int level, int name, const void *value, size_t bytes) {
  struct stored_option *option = run_allocate(sizeof *option + bytes);
  *option = (struct stored_option){socket->options.stored, level, name, bytes};
  bytes_copy(option->value, value, bytes);
  socket->options.stored = option;
}

static void require_isolation(int level, int name) {
  bail_unless_isolated(WHY_CALL, "socket option %d of level %d is not emulated", name, level);
}

static void read_value(void *value, size_t bytes, const struct call *c) {
  if ((int)c->arg[4] < (int)bytes) fail(EINVAL);
  user_read(value, c->arg[3], bytes);
}

static int64_t read_timeout(const struct call *c) {
  struct timeval time;
  read_value(&time, sizeof time, c);
  if (time.tv_usec < 0 || time.tv_usec >= 1000000) fail(EDOM);
  if (time.tv_sec < 0) bail(WHY_CALL, "a socket has a negative timeout");
  return timeval_to_ns(time);
}

// No data is ever on its way, so a close has nothing to linger for.
static bool read_abortive(const struct call *c) {
  struct linger linger;
  read_value(&linger, sizeof linger, c);
  return linger.l_onoff && !linger.l_linger;
}

static void set_number(struct socket *socket, const struct number_option *option,
                       const struct call *c) {
  int wanted = 0;
  size_t bytes = min_size((int)c->arg[4], sizeof wanted);  // IP also takes a single byte.
  user_read(&wanted, c->arg[3], bytes);
  int value = probe_set_option(socket, option->level, option->name, wanted, bytes);
  if (option->flag == FLAG_V6_ONLY && socket->is_bound) fail(EINVAL);
  if (option->flag != HINT) {
    socket->options.flags[option->flag] = value;
    return;
  }
  store(socket, option->level, option->name, &value, sizeof value);
  if (option->level != SOL_SOCKET) return;
  if (option->name == SO_RCVBUF) socket->options.receive_buffer = value;
  if (option->name == SO_SNDBUF) {
    socket->options.send_buffer = value;
    socket->options.has_set_send_buffer = true;
  }
}

static void set_other(struct socket *socket, int level, int name, const struct call *c) {
  struct socket_options *options = &socket->options;
  switch (level == SOL_SOCKET ? name : 0) {
    case SO_RCVTIMEO: options->receive_timeout = read_timeout(c); break;
    case SO_SNDTIMEO: options->send_timeout = read_timeout(c); break;
    case SO_LINGER: options->is_abortive = read_abortive(c); break;
    default: require_isolation(level, name);
  }
  char value[LONGEST_VALUE];
  size_t bytes = min_size((int)c->arg[4], sizeof value);
  user_read(value, c->arg[3], bytes);
  store(socket, level, name, value, bytes);
}

long sys_setsockopt(const struct call *c) {
  if ((int)c->arg[4] < 0) return -EINVAL;
  struct socket *socket = socket_at(c->arg[0]);
  int level = c->arg[1], name = c->arg[2];
  if (level != SOL_SOCKET && socket->family == AF_UNIX) return -EOPNOTSUPP;
  const struct number_option *option = find_number(level, name);
  if (option)
    set_number(socket, option, c);
  else
    set_other(socket, level, name, c);
  return 0;
}

static long write_value(const void *value, size_t bytes, const struct call *c) {
  bytes = min_size(bytes, user_read_int(c->arg[4]));
  user_write(c->arg[3], value, bytes);
  user_write_int(c->arg[4], (int)bytes);
  return 0;
}

static long write_int(int value, const struct call *c) {
  return write_value(&value, sizeof value, c);
}

static long get_number(const struct socket *socket, const struct number_option *option,
                       const struct call *c) {
  int level = option->level, name = option->name, room = user_read_int(c->arg[4]);
  int usual = probe_get_option(socket, level, name);
  if (level == IPPROTO_IP && room && room < (int)sizeof(int)) require_isolation(level, name);
  if (option->flag != HINT) return write_int(socket->options.flags[option->flag], c);
  const struct stored_option *stored = find_stored(socket, level, name);
  if (stored) return write_value(stored->value, stored->bytes, c);
  // The kernel tunes the buffers of a connection as it goes.
  if (socket->protocol == &tcp_protocol && socket->peer && level == SOL_SOCKET &&
      (name == SO_SNDBUF || name == SO_RCVBUF))
    require_isolation(level, name);
  return write_int(usual, c);
}

static uint8_t tcp_state(const struct socket *socket) {
  if (socket->state == SOCKET_LISTENING) return TCP_LISTEN;
  if (socket->state != SOCKET_CONNECTED) return TCP_CLOSE;
  if (socket->has_received_end) return TCP_CLOSE_WAIT;
  return socket->shut & SHUT_SENDING ? TCP_FIN_WAIT2 : TCP_ESTABLISHED;
}

static int path_mtu(const struct socket *socket) {
  return ip_is_v4(address_host(&socket->remote)) ? UINT16_MAX : LOOPBACK_MTU;
}

// Those of a new connection on loopback. Programs divide by them, as they are never 0 there.
static struct tcp_info tcp_measures(const struct socket *socket) {
  return (struct tcp_info){.tcpi_state = tcp_state(socket),
                           .tcpi_rto = 200000,
                           .tcpi_ato = 40000,
                           .tcpi_snd_mss = LOOPBACK_SEGMENT_BYTES,
                           .tcpi_rcv_mss = LOOPBACK_SEGMENT_BYTES,
                           .tcpi_pmtu = path_mtu(socket),
                           .tcpi_rcv_ssthresh = LOOPBACK_SEGMENT_BYTES,
                           .tcpi_rtt = 20,
                           .tcpi_rttvar = 10,
                           .tcpi_snd_ssthresh = INT32_MAX,
                           .tcpi_snd_cwnd = 10,
                           .tcpi_advmss = LOOPBACK_SEGMENT_BYTES,
                           .tcpi_reordering = 3,
                           .tcpi_rcv_space = LOOPBACK_SEGMENT_BYTES};
}

static bool is_mtu(const struct socket *socket, int level, int name) {
  if (level == IPPROTO_IPV6) return name == IPV6_MTU && socket->family == AF_INET6;
  return level == IPPROTO_IP && name == IP_MTU;
}

static long get_unlisted(const struct socket *socket, int level, int name, const struct call *c) {
  require_isolation(level, name);
  if (socket->protocol == &tcp_protocol && level == IPPROTO_TCP && name == TCP_INFO) {
    struct tcp_info info = tcp_measures(socket);
    return write_value(&info, sizeof info, c);
  }
  if (socket->state == SOCKET_CONNECTED && is_mtu(socket, level, name))
    return write_int(path_mtu(socket), c);
  const struct stored_option *stored = find_stored(socket, level, name);
  if (stored) return write_value(stored->value, stored->bytes, c);
  char value[LONGEST_VALUE] = "";
  size_t room = min_size(user_read_int(c->arg[4]), sizeof value);
  return write_value(value, probe_get_value(socket, level, name, value, room), c);
}

static int protocol_number(const struct socket *socket) {
  if (!socket_is_internet(socket)) return 0;
  return socket->type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
}

long sys_getsockopt(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  int level = c->arg[1], name = c->arg[2];
  if (socket->family == AF_UNIX && level != SOL_SOCKET) return -EOPNOTSUPP;
  if (user_read_int(c->arg[4]) < 0) return -EINVAL;
  const struct number_option *option = find_number(level, name);
  if (option) return get_number(socket, option, c);
  switch (level == SOL_SOCKET ? name : 0) {
    case SO_TYPE: return write_int(socket->type, c);
    case SO_DOMAIN: return write_int(socket->family, c);
    case SO_PROTOCOL: return write_int(protocol_number(socket), c);
    case SO_ERROR: return write_int((int)-socket_take_error(socket), c);
    case SO_ACCEPTCONN: return write_int(socket->state == SOCKET_LISTENING, c);
    case SO_PEERCRED:
      if (socket->family != AF_UNIX || !socket->peer || socket->type == SOCK_DGRAM) break;
      struct ucred credentials = {identity.process, identity.user, identity.group};
      return write_value(&credentials, sizeof credentials, c);
  }
  return get_unlisted(socket, level, name, c);
}
