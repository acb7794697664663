// Random calls on sockets. Every address that they use is one that this process has bound.

#include "lockstep.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>

enum { MOST_NAMES = 512, SIDES = 2, VIRTUAL_SIDE = 0, REAL_SIDE = 1 };

// One address, as each side spells it: they choose different ports.
struct name {
  struct sockaddr_storage sides[SIDES];
  socklen_t length;
  int type;
};

static struct name names[MOST_NAMES];
static size_t name_count;

void sockets_begin_round(void) { name_count = 0; }

static int option_of(int fd, int option) {
  int value = -1;
  getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
  return value;
}

static long normalize_address(long result, struct results *results, bool is_virtual) {
  (void)is_virtual;
  struct sockaddr_in *address = (struct sockaddr_in *)&results->address;
  if (address->sin_family == AF_INET || address->sin_family == AF_INET6)
    address->sin_port = address->sin_port != 0;
  return result;
}

static void clear_address(void) {
  memset(&out.address, 0, sizeof out.address);
  out.length = ONE_IN(8) ? ANY_OF(0, 2, 4) : sizeof out.address;
}

static void remember_name(int fd) {
  struct name *name = &names[name_count++];
  *name = (struct name){.length = sizeof name->sides[0], .type = option_of(fd, SO_TYPE)};
  CHECK(VIRTUAL(getsockname, fd, &name->sides[VIRTUAL_SIDE], &name->length) == 0);
  CHECK(getsockname(fd, (struct sockaddr *)&name->sides[REAL_SIDE], &name->length) == 0);
}

// On both sides, because the kernel may hand a port out again.
static bool has_name(int fd, const struct name *name) {
  struct sockaddr_storage sides[SIDES] = {0};
  socklen_t length = sizeof sides[0];
  return !getsockname(fd, (struct sockaddr *)&sides[REAL_SIDE], &length) &&
         !VIRTUAL(getsockname, fd, &sides[VIRTUAL_SIDE], &length) &&
         option_of(fd, SO_TYPE) == name->type && !memcmp(sides, name->sides, sizeof sides);
}

// Whether a real socket of this process still has the port, so that no other process can.
static bool is_held(const struct name *name) {
  for (int fd = 0; fd < 100; fd++)
    if (has_name(fd, name)) return true;
  return false;
}

static const struct name *any_name_for(int fd) {
  for (int tries = 0; name_count && tries < 8; tries++) {
    const struct name *name = &names[below(name_count)];
    int family = name->sides[REAL_SIDE].ss_family;
    bool is_path = family == AF_UNIX && ((struct sockaddr_un *)&name->sides[0])->sun_path[0];
    if (family != option_of(fd, SO_DOMAIN)) continue;
    if (name->type != option_of(fd, SO_TYPE) && !(is_path && ONE_IN(4))) continue;
    if (family == AF_UNIX || is_held(name)) return name;
  }
  return NULL;
}

static void connect_somewhere(int fd) {
  const struct name *name = any_name_for(fd);
  if (!name || (name->type == SOCK_STREAM && has_name(fd, name))) return;
  note("name %td ", name - names);
  lockstep_pair("connect", CALL(connect, fd, &name->sides[VIRTUAL_SIDE], name->length),
                CALL(connect, fd, &name->sides[REAL_SIDE], name->length), NULL);
}

// A UDP socket stays connected to a port that has been closed, and may be anybody's by now.
static bool has_lost_its_peer(int fd) {
  struct name peer = {.length = sizeof peer.sides[0], .type = SOCK_DGRAM};
  return option_of(fd, SO_PROTOCOL) == IPPROTO_UDP &&
         !getpeername(fd, (struct sockaddr *)&peer.sides[REAL_SIDE], &peer.length) &&
         !VIRTUAL(getpeername, fd, &peer.sides[VIRTUAL_SIDE], &peer.length) && !is_held(&peer);
}

static void send_something(int fd) {
  if (has_lost_its_peer(fd)) return;
  const struct name *name =
      ONE_IN(option_of(fd, SO_TYPE) == SOCK_DGRAM ? 2 : 10) ? any_name_for(fd) : NULL;
  const char *data = any_data();
  size_t bytes = ONE_IN(10) ? any_size() : below(40);
  if (option_of(fd, SO_DOMAIN) == AF_UNIX && ONE_IN(4)) bytes = below(DATA_BYTES);
  int flags = MAYBE(2, MSG_NOSIGNAL) | MAYBE(2, MSG_DONTWAIT);
  if (name) {
    note("name %td ", name - names);
    lockstep_pair(
        "sendto", CALL(sendto, fd, data, bytes, flags, &name->sides[VIRTUAL_SIDE], name->length),
        CALL(sendto, fd, data, bytes, flags, &name->sides[REAL_SIDE], name->length), NULL);
  } else if (ONE_IN(2)) {
    BOTH(sendto, fd, data, bytes, flags);
  } else {
    BOTH(write, fd, data, bytes);
  }
}

static void receive_something(int fd) {
  int flags =
      MAYBE(6, MSG_PEEK) | MAYBE(4, MSG_TRUNC) | MAYBE(2, MSG_DONTWAIT) | MAYBE(6, MSG_WAITALL);
  struct iovec pieces[] = {{out.data, below(8)}, {out.data + 100, any_size()}};
  clear_address();
  out.header = (struct msghdr){
      &out.address, out.length, pieces, 2, out.small, ANY_OF(0, 20, 32, 64, 128), 0};
  switch (below(3)) {
    case 0: BOTH(read, fd, out.data, ONE_IN(2) ? below(DATA_BYTES) : any_size()); break;
    case 1:
      BOTH_WITH(normalize_address, recvfrom, fd, out.data, any_size(), flags, &out.address,
                &out.length);
      break;
    default:
      BOTH_WITH(normalize_address, recvmsg, fd, &out.header, flags | MAYBE(2, MSG_CMSG_CLOEXEC));
  }
}

static void ask(int fd) {
  clear_address();
  *(struct pollfd *)out.small = (struct pollfd){fd, 0x23c7, 0};
  switch (below(6)) {
    case 0: BOTH_WITH(normalize_address, getsockname, fd, &out.address, &out.length); break;
    case 1: BOTH_WITH(normalize_address, getpeername, fd, &out.address, &out.length); break;
    case 2:
      BOTH(getsockopt, fd, SOL_SOCKET,
           ANY_OF(SO_ERROR, SO_ERROR, SO_TYPE, SO_DOMAIN, SO_PROTOCOL, SO_ACCEPTCONN, SO_KEEPALIVE),
           out.small, &out.length);
      break;
    case 3: BOTH(ioctl, fd, FIONREAD, out.small); break;
    default: BOTH(poll, out.small, 1, 0);
  }
}

// Without an address, TCP would listen on every interface.
static void listen_on(int fd) {
  union {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } address = {.v6 = {0}};
  getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
  if (address.v4.sin_family == AF_UNIX)
    BOTH(listen, fd, below(3));
  else if (address.v4.sin_addr.s_addr || IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr))
    BOTH(listen, fd, 50);
}

// Nearly every TCP socket whose connection is over; the VFS bails when most of them connect again.
static bool is_spent(int fd) {
  struct pollfd request = {fd, POLLRDHUP, 0};
  return option_of(fd, SO_PROTOCOL) == IPPROTO_TCP && poll(&request, 1, 0) &&
         request.revents & POLLRDHUP && !ONE_IN(8);
}

// The kernel must then keep the same values, also in the connections that a listener accepts.
static void use_hint(int fd) {
  bool is_v4 = option_of(fd, SO_DOMAIN) == AF_INET;
  int level = is_v4 ? IPPROTO_IP : IPPROTO_IPV6;
  long name = is_v4 ? ANY_OF(IP_TOS, IP_TTL) : ANY_OF(IPV6_TCLASS, IPV6_UNICAST_HOPS);
  if (option_of(fd, SO_PROTOCOL) == IPPROTO_TCP && ONE_IN(2)) {
    level = IPPROTO_TCP;
    name = ANY_OF(TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT);
  }
  int value = (int)ANY_OF(-1, 0, 19, 100, 300);
  if (ONE_IN(2)) BOTH(setsockopt, fd, level, name, &value, sizeof value);
  BOTH(getsockopt, fd, level, name, out.small, &out.length);
}

// Asks for packet info, which receive_something then compares.
static void use_option(int fd) {
  int family = option_of(fd, SO_DOMAIN);
  if (family == AF_UNIX) return;
  bool is_v6 = family == AF_INET6 && ONE_IN(2);
  int level = is_v6 ? IPPROTO_IPV6 : IPPROTO_IP;
  long name = is_v6 ? ANY_OF(IPV6_RECVPKTINFO, IPV6_RECVPKTINFO, IPV6_V6ONLY) : IP_PKTINFO;
  if (name != IPV6_V6ONLY || !is_v6)
    BOTH(setsockopt, fd, level, name, &(int){below(4)}, ANY_OF(4, 4, 1, 0));
  out.length = sizeof(int);
  BOTH(getsockopt, fd, level, name, out.small, &out.length);
}

static void common_step(int fd) {
  clear_address();
  switch (below(20)) {
    case 0: listen_on(fd); break;
    case 1:
    case 2:
      if (!is_spent(fd)) connect_somewhere(fd);
      break;
    case 3:
    case 4:
      BOTH_WITH(normalize_address, accept4, fd, &out.address, &out.length, SOCK_NONBLOCK);
      break;
    case 5:
      if (option_of(fd, SO_ACCEPTCONN) == 0 && ONE_IN(2)) BOTH(shutdown, fd, below(4));
      break;
    case 6: BOTH(close, fd); break;
    case 7:
      BOTH(setsockopt, fd, SOL_SOCKET, SO_KEEPALIVE, &(int){below(3)}, ANY_OF(4, 4, 1));
      use_hint(fd);
      use_option(fd);
      break;
    case 8:
    case 9:
    case 10:
    case 11: send_something(fd); break;
    case 12:
    case 13:
    case 14:
    case 15: receive_something(fd); break;
    default: ask(fd);
  }
}

// Nagle's algorithm would make the real side depend on timing.
static long open_socket(int family, int type) {
  long fd = BOTH(socket, family, type | SOCK_NONBLOCK, 0);
  if (family != AF_UNIX && type == SOCK_STREAM)
    BOTH(setsockopt, fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return fd;
}

// Often goes on to a whole connection, which random steps would rarely reach.
static void open_server(int family, int type, const void *address, socklen_t length) {
  long server = open_socket(family, type);
  if (server < 0) return;
  if (!address || BOTH(bind, server, address, length)) return;
  remember_name((int)server);
  use_option((int)server);
  if (!ONE_IN(4)) BOTH(listen, server, 50);
  if (ONE_IN(4)) return;
  long client = open_socket(family, type);
  // UDP would bind an unnamed client to every interface.
  if (family != AF_UNIX && type == SOCK_DGRAM && BOTH(bind, client, address, length)) return;
  connect_somewhere((int)client);
  if (!ONE_IN(4)) BOTH(accept4, server, NULL, NULL, SOCK_NONBLOCK);
}

static void pass_descriptors(int fd) {
  int fds[] = {any_fd(), any_fd()};
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof fds)];
  } control = {{CMSG_LEN((1 + below(2)) * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&control.header), fds, sizeof fds);
  // The kernel collects sockets that only other sockets hold when it sees fit.
  if (option_of(fds[0], SO_TYPE) >= 0 || option_of(fds[1], SO_TYPE) >= 0) return;
  if (fcntl(fds[0], F_GETFD) < 0 || fcntl(fds[1], F_GETFD) < 0) return;
  struct iovec piece = {noise, below(5)};
  BOTH(sendmsg, fd, (&(struct msghdr){NULL, 0, &piece, 1, &control, sizeof control, 0}), 0);
}

void local_socket_step(void) {
  int type = (int)ANY_OF(SOCK_STREAM, SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET);
  struct sockaddr_un address = {AF_UNIX, "x"};
  address.sun_path[0] = (char)ANY_OF('x', 'y', 'a', 0, 0, 0);
  // A name of its own for each, because the VFS would find the real side's name taken.
  static unsigned serial;
  if (!address.sun_path[0])
    snprintf(address.sun_path + 1, 40, "vfs-test-%d-%u", getpid(), serial++);
  switch (below(30)) {
    case 0: BOTH(socketpair, AF_UNIX, type | SOCK_NONBLOCK, 0, out.fds); break;
    case 1:
    case 2: open_server(AF_UNIX, type, ONE_IN(5) ? NULL : &address, sizeof address); break;
    case 3: BOTH(unlink, ONE_IN(2) ? "x" : "y"); break;
    case 6:
      BOTH(setsockopt, any_fd_of("socket"), SOL_SOCKET, SO_SNDBUF, &(int){below(30000)},
           sizeof(int));
      break;
    case 4:
    case 5: pass_descriptors(any_fd_of("socket")); break;
    default: common_step(any_fd_of("socket"));
  }
}

void loopback_step(void) {
  struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
  if (ONE_IN(3)) CHECK(inet_pton(AF_INET6, "::ffff:127.0.0.1", &v6.sin6_addr) == 1);
  int type = (int)ANY_OF(SOCK_STREAM, SOCK_STREAM, SOCK_DGRAM);
  if (!ONE_IN(10))
    common_step(any_fd_of("socket"));
  else if (ONE_IN(3))
    open_server(AF_INET6, type, &v6, sizeof v6);
  else
    open_server(AF_INET, type, &v4, sizeof v4);
}
