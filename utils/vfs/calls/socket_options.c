// getsockopt and setsockopt. An option that is not listed here bails.

#include <netinet/tcp.h>
#include <sys/time.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "core/clock.h"
#include "net/probe.h"
#include "net/socket.h"
#include "tree/access.h"

enum {
  SMALLEST_SEND_BUFFER = 4608,
  SMALLEST_RECEIVE_BUFFER = 2304,
  LARGEST_BUFFER_REQUEST = 212992,  // The lowest default for net.core.wmem_max and rmem_max.
};

// The option's index among the plain switches of this socket, or -1.
static int find_flag(const struct socket *socket, int level, int name) {
  if (level == SOL_SOCKET && name == SO_REUSEADDR) return FLAG_REUSE_ADDRESS;
  if (level == SOL_SOCKET && name == SO_KEEPALIVE) return FLAG_KEEP_ALIVE;
  if (level == SOL_SOCKET && name == SO_BROADCAST) return FLAG_BROADCAST;
  if (socket->family == AF_UNIX) return -1;
  if (level == SOL_SOCKET && name == SO_REUSEPORT) return FLAG_REUSE_PORT;
  if (level == IPPROTO_TCP && name == TCP_NODELAY && socket->type == SOCK_STREAM)
    return FLAG_NO_DELAY;
  if (level == IPPROTO_IPV6 && name == IPV6_V6ONLY && socket->family == AF_INET6 &&
      !socket->is_bound)
    return FLAG_V6_ONLY;
  return -1;
}

// The option's index among the hints of this socket, or -1.
static int find_hint(const struct socket *socket, int level, int name) {
  static const struct {
    int level, name;
  } hints[SOCKET_HINTS] = {
      {IPPROTO_TCP, TCP_KEEPIDLE},
      {IPPROTO_TCP, TCP_KEEPINTVL},
      {IPPROTO_TCP, TCP_KEEPCNT},
      {IPPROTO_IP, IP_TOS},
      {IPPROTO_IP, IP_TTL},
      {IPPROTO_IPV6, IPV6_TCLASS},
      {IPPROTO_IPV6, IPV6_UNICAST_HOPS},
  };
  bool has_level = level == IPPROTO_TCP
                       ? socket->protocol == &tcp_protocol
                       : socket->family == (level == IPPROTO_IP ? AF_INET : AF_INET6);
  for (int i = 0; has_level && i < SOCKET_HINTS; i++)
    if (hints[i].level == level && hints[i].name == name) return i;
  return -1;
}

static noreturn void refuse(int level, int name) {
  bail(WHY_CALL, "socket option %d of level %d is not emulated", name, level);
}

static void read_value(void *value, size_t bytes, const struct call *c) {
  if ((int)c->arg[4] < (int)bytes) fail(EINVAL);
  user_read(value, c->arg[3], bytes);
}

static int read_int(const struct call *c) {
  int value;
  read_value(&value, sizeof value, c);
  return value;
}

static int read_buffer_size(const struct call *c, int smallest) {
  unsigned wanted = read_int(c);
  if (wanted > LARGEST_BUFFER_REQUEST)
    bail(WHY_CALL, "a socket's buffer depends on the system's settings");
  return (int)max_size(2 * wanted, smallest);
}

static int64_t read_timeout(const struct call *c) {
  struct timeval time;
  read_value(&time, sizeof time, c);
  if (time.tv_usec < 0 || time.tv_usec >= 1000000) fail(EDOM);
  if (time.tv_sec < 0) bail(WHY_CALL, "a socket has a negative timeout");
  return clock_nanoseconds((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

static void set_linger(struct socket_options *options, const struct call *c) {
  struct linger linger;
  read_value(&linger, sizeof linger, c);
  if (linger.l_onoff && linger.l_linger) bail(WHY_CALL, "closing a socket would linger");
  options->is_abortive = linger.l_onoff;
}

static void set_hint(struct socket *socket, int hint, const struct call *c) {
  int level = c->arg[1], name = c->arg[2];
  if ((int)c->arg[4] < (int)sizeof(int)) refuse(level, name);  // Some also take a single byte.
  int wanted = read_int(c);
  socket->options.hints[hint] = probe_option(socket, level, name, &wanted);
  socket->options.has_set_hint[hint] = true;
}

long sys_setsockopt(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  struct socket_options *options = &socket->options;
  int level = c->arg[1], name = c->arg[2];
  int flag = find_flag(socket, level, name);
  if (flag >= 0) {
    options->flags[flag] = read_int(c);
    return 0;
  }
  int hint = find_hint(socket, level, name);
  if (hint >= 0) {
    set_hint(socket, hint, c);
    return 0;
  }
  if (level != SOL_SOCKET && socket->family == AF_UNIX) return -EOPNOTSUPP;
  if (level != SOL_SOCKET) refuse(level, name);
  switch (name) {
    case SO_SNDBUF:
      options->send_buffer = read_buffer_size(c, SMALLEST_SEND_BUFFER);
      options->has_set_send_buffer = true;
      break;
    case SO_RCVBUF: options->receive_buffer = read_buffer_size(c, SMALLEST_RECEIVE_BUFFER); break;
    case SO_RCVTIMEO: options->receive_timeout = read_timeout(c); break;
    case SO_SNDTIMEO: read_timeout(c); break;  // A send that would wait bails anyway.
    case SO_LINGER: set_linger(options, c); break;
    default: refuse(level, name);
  }
  return 0;
}

static long write_value(const void *value, size_t bytes, const struct call *c) {
  bytes = min_size(bytes, user_read_int(c->arg[4]));
  user_write(c->arg[3], value, bytes);
  user_write_int(c->arg[4], (int)bytes);
  return 0;
}

static int get_int(struct socket *socket, int level, int name) {
  int flag = find_flag(socket, level, name);
  if (flag >= 0) return socket->options.flags[flag];
  int hint = find_hint(socket, level, name);
  if (hint >= 0 && socket->options.has_set_hint[hint]) return socket->options.hints[hint];
  if (hint >= 0) return probe_option(socket, level, name, NULL);
  if (level != SOL_SOCKET) refuse(level, name);
  bool is_tuned = socket->protocol == &tcp_protocol && socket->peer;
  if (name == SO_SNDBUF && (!is_tuned || socket->options.has_set_send_buffer))
    return socket->options.send_buffer;
  if (name == SO_RCVBUF && !is_tuned) return socket->options.receive_buffer;
  switch (name) {
    case SO_TYPE: return socket->type;
    case SO_DOMAIN: return socket->family;
    case SO_ERROR: return (int)-socket_take_error(socket);
    case SO_ACCEPTCONN: return socket->state == SOCKET_LISTENING;
    case SO_PROTOCOL:
      if (socket->family == AF_UNIX) return 0;
      return socket->type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
    default: refuse(level, name);
  }
}

long sys_getsockopt(const struct call *c) {
  struct socket *socket = socket_at(c->arg[0]);
  int level = c->arg[1], name = c->arg[2];
  if (socket->family == AF_UNIX && level != SOL_SOCKET) return -EOPNOTSUPP;
  if (user_read_int(c->arg[4]) < 0) return -EINVAL;
  if (name == SO_PEERCRED && socket->family == AF_UNIX && socket->peer &&
      socket->type != SOCK_DGRAM) {
    struct ucred credentials = {identity.process, identity.user, identity.group};
    return write_value(&credentials, sizeof credentials, c);
  }
  // IP answers a short request with a single byte.
  if (level == IPPROTO_IP && user_read_int(c->arg[4]) < (int)sizeof(int)) refuse(level, name);
  int value = get_int(socket, level, name);
  return write_value(&value, sizeof value, c);
}
