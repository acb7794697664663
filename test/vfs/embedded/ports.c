// ports ROUNDS: compares an isolated network with the kernel's, in an empty network namespace.
//
// Nothing else lives there, so both sides can use wildcards and the same few ports.

#include "lockstep.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>

enum { STEPS_PER_ROUND = 60, PORTS_PER_ROUND = 2, FIRST_PORT = 1000, NO_NAMESPACE = 77 };

static int first_port;

static int option_of(int fd, int option) {
  int value = -1;
  getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
  return value;
}

static struct sockaddr_in6 name_of(int fd) {
  struct sockaddr_in6 name = {0};
  getsockname(fd, (struct sockaddr *)&name, &(socklen_t){sizeof name});
  return name;
}

static struct sockaddr_in6 any_address(int family) {
  static const char *const v4[] = {"0.0.0.0", "127.0.0.1", "127.0.0.2"};
  static const char *const v6[] = {"::", "::", "::1", "::ffff:127.0.0.1"};
  struct sockaddr_in6 address = {family, htons(first_port + below(PORTS_PER_ROUND))};
  const char *host = family == AF_INET ? v4[below(COUNT_OF(v4))] : v6[below(COUNT_OF(v6))];
  void *place = family == AF_INET ? (void *)&address.sin6_flowinfo : &address.sin6_addr;
  CHECK(inet_pton(family, host, place) == 1);
  note("[%s]:%d ", host, ntohs(address.sin6_port));
  return address;
}

// Each side chooses its own automatic ports.
static long normalize_port(long result, struct results *results, bool is_virtual) {
  (void)is_virtual;
  in_port_t *port = &((struct sockaddr_in *)&results->address)->sin_port;
  if (ntohs(*port) >= first_port + PORTS_PER_ROUND) *port = 1;
  return result;
}

static void open_socket(void) {
  int family = (int)ANY_OF(AF_INET, AF_INET6), on = 1;
  long fd = BOTH(socket, family, ANY_OF(SOCK_STREAM, SOCK_DGRAM) | SOCK_NONBLOCK, 0);
  if (family == AF_INET6 && ONE_IN(3)) BOTH(setsockopt, fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, 4);
  if (family == AF_INET6 && ONE_IN(2)) BOTH(setsockopt, fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, 4);
  if (ONE_IN(2))
    BOTH(setsockopt, fd, IPPROTO_IP, ANY_OF(IP_PKTINFO, IP_RECVTTL, IP_RECVTOS), &on, 4);
  if (ONE_IN(3)) return;
  bool is_stream = option_of((int)fd, SO_TYPE) == SOCK_STREAM;
  if (is_stream && ONE_IN(2)) BOTH(setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  struct sockaddr_in6 address = any_address(family);
  if (!BOTH(bind, fd, &address, sizeof address) && is_stream) BOTH(listen, fd, 50);
}

static bool is_v4(const struct sockaddr_in6 *address) {
  return address->sin6_family == AF_INET || IN6_IS_ADDR_V4MAPPED(&address->sin6_addr);
}

static void reach_out(int fd) {
  struct sockaddr_in6 own = name_of(fd), address = any_address(own.sin6_family);
  bool is_open = own.sin6_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&own.sin6_addr);
  if (!is_open && is_v4(&own) != is_v4(&address)) return;  // The kernel has an error for each case.
  if (option_of(fd, SO_TYPE) == SOCK_STREAM) {
    if (!own.sin6_port) BOTH(connect, fd, &address, sizeof address);
  } else if (ONE_IN(3)) {
    if (ONE_IN(3)) address.sin6_family = AF_UNSPEC;
    BOTH(connect, fd, &address, sizeof address);
  } else {
    BOTH(sendto, fd, any_data(), below(40), 0, &address, sizeof address);
  }
}

static void take(int fd) {
  struct iovec piece = {out.data, 100};
  out.header = (struct msghdr){&out.address, out.length, &piece, 1, out.small, below(120), 0};
  if (option_of(fd, SO_TYPE) == SOCK_DGRAM)
    BOTH_WITH(normalize_port, recvmsg, fd, &out.header, 0);
  else
    BOTH_WITH(normalize_port, accept4, fd, &out.address, &out.length, SOCK_NONBLOCK);
}

static void take_step(void) {
  int fd = 3 + (int)below(USUAL_FDS);
  memset(&out.address, 0, sizeof out.address);
  out.length = sizeof out.address;
  if (option_of(fd, SO_TYPE) < 0)
    open_socket();
  else if (ONE_IN(5))
    BOTH_WITH(normalize_port, getsockname, fd, &out.address, &out.length);
  else if (ONE_IN(2))
    reach_out(fd);
  else
    take(fd);
}

static void enter_empty_network(void) {
  if (unshare(CLONE_NEWNET) && unshare(CLONE_NEWUSER | CLONE_NEWNET)) _exit(NO_NAMESPACE);
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  CHECK(ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  enter_empty_network();
  report_fd = fcntl(STDOUT_FILENO, F_DUPFD, FIRST_PRIVATE_FD);
  CHECK(close_range(3, FIRST_PRIVATE_FD - 1, 0) == 0);
  setup.peer = &(struct peer_setting){.kind = PEER_TCP, .port = 1, .delimiter = "|"};
  lockstep_start();
  start_vfs("input", false);
  CHECK(!vfs_checkpoint());
  for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
    first_port = FIRST_PORT + PORTS_PER_ROUND * (int)round;  // Earlier ones are in TIME_WAIT.
    lockstep_begin_round(round);
    vfs_begin_run(NULL, 0);
    if (!setjmp(round_end))
      for (int i = 0; i < STEPS_PER_ROUND; i++) take_step();
    vfs_rewind();
    CHECK(close_range(3, FIRST_PRIVATE_FD - 1, 0) == 0);
  }
  lockstep_report();
  return 0;
}
