// The input as a socket's peer, in an isolated network. These play the target and its scheduler.

#include "scenario.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#define SECOND 1000000000L

enum { PORT = 80 };

static struct peer_setting peer_setting;
static struct call_wait thread;
static const char *first_input;
static bool is_running;

static void start_peer(enum peer_kind kind, const char *path, const char *text) {
  peer_setting = (struct peer_setting){.kind = kind, .port = PORT, .delimiter = "||"};
  snprintf(peer_setting.path, sizeof peer_setting.path, "%s", path);
  setup.peer = &peer_setting;
  start_vfs("input", false);
  vfs_describe(&observations);
  vfs_set_wait(&thread);
  first_input = text;
}

static void next_input(const char *text) {
  vfs_rewind();
  vfs_begin_run((const uint8_t *)text, strlen(text));
}

static long idle(int64_t next_deadline, bool is_sleeping) {
  long verdict = vfs_idle(next_deadline, is_sleeping);
  if (verdict != CALL_NEEDS_INPUT) return verdict;
  CHECK(!is_running);
  is_running = true;
  CHECK(!vfs_checkpoint());
  vfs_begin_run((const uint8_t *)first_input, strlen(first_input));
  return vfs_idle(next_deadline, is_sleeping);
}

#define RUN_IS_OVER (-10000)

// Makes a call as the only thread would. The checkpoint must not see it half done.
static long wait_for(const struct call *call) {
  long result;
  while ((result = vfs_call(call)) == CALL_BLOCKED) {
    size_t done = thread.done;
    vfs_end_wait();
    thread = (struct call_wait){.done = done};
    result = idle(WAIT_FOREVER, false);
    if (result == VFS_IDLE_DONE) result = RUN_IS_OVER;
    if (result != VFS_IDLE_NEWS) break;
  }
  thread = (struct call_wait){0};
  return result;
}

#define WAITING(...) wait_for(CALL(__VA_ARGS__))

static bool receives(long fd, const char *text) {
  return WAITING(recvfrom, fd, buffer, sizeof buffer) == (long)strlen(text) &&
         !memcmp(buffer, text, strlen(text));
}

static struct sockaddr_in6 address_of(const char *host, int port) {
  struct sockaddr_in6 address = {strchr(host, ':') ? AF_INET6 : AF_INET, htons(port)};
  bool is_v4 = address.sin6_family == AF_INET;
  CHECK(inet_pton(address.sin6_family, host,
                  is_v4 ? (void *)&address.sin6_flowinfo : &address.sin6_addr));
  return address;
}

static bool is_at(const struct sockaddr_in6 *address, const char *host) {
  struct sockaddr_in6 expected = address_of(host, ntohs(address->sin6_port));
  return !memcmp(address, &expected, expected.sin6_family == AF_INET ? 8 : sizeof expected);
}

static long serve(int type, const char *host, int port) {
  struct sockaddr_in6 address = address_of(host, port);
  long fd = VIRTUAL(socket, address.sin6_family, type);
  CHECK(VIRTUAL(bind, fd, &address, sizeof address) == 0);
  CHECK(type == SOCK_DGRAM || VIRTUAL(listen, fd, 1) == 0);
  return fd;
}

static long accept_from(long listener, const char *host) {
  struct sockaddr_in6 caller;
  long fd = WAITING(accept, listener, &caller, &(socklen_t){sizeof caller});
  CHECK(fd >= 0 && is_at(&caller, host));
  return fd;
}

SCENARIO(messages_arrive_apart_and_the_snapshot_is_at_the_first) {
  start_peer(PEER_TCP, "", "one||||two|||three||");
  long listener = serve(SOCK_STREAM, "0.0.0.0", PORT), fd = accept_from(listener, "127.0.0.1");
  CHECK(VIRTUAL(write, fd, buffer, sizeof buffer) == sizeof buffer && !is_running);
  CHECK(receives(fd, "one") && VIRTUAL(recvfrom, fd, buffer, 9, MSG_DONTWAIT) == -EAGAIN);
  CHECK(receives(fd, "two") && receives(fd, "|three") && receives(fd, ""));
  CHECK(VIRTUAL(write, fd, "late", 4) == 4 && VIRTUAL(write, fd, "later", 5) == 5);
  CHECK(VIRTUAL(close, fd) == 0 && WAITING(accept, listener) == RUN_IS_OVER);
  next_input("");
  CHECK(receives(fd, ""));
  next_input("unread||unsent");
  CHECK(WAITING(recvfrom, fd, buffer, 2, MSG_TRUNC) == 2 && receives(fd, "read"));
  CHECK(VIRTUAL(close, fd) == 0 && WAITING(accept, listener) == RUN_IS_OVER);
}

SCENARIO(a_wait_for_all_joins_messages) {
  start_peer(PEER_TCP, "", "ab||cd||ef||g");
  long fd = accept_from(serve(SOCK_STREAM, "::1", PORT), "::1");
  CHECK(WAITING(recvfrom, fd, buffer, 3, MSG_WAITALL | MSG_PEEK) == 3 && !memcmp(buffer, "abc", 3));
  CHECK(WAITING(recvfrom, fd, buffer, 5, MSG_WAITALL) == 5 && !memcmp(buffer, "abcde", 5));
  CHECK(WAITING(recvfrom, fd, buffer, 5, MSG_WAITALL) == 2 && !memcmp(buffer, "fg", 2));
  struct tcp_info info;
  CHECK(VIRTUAL(getsockopt, fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0);
  CHECK(info.tcpi_state == TCP_CLOSE_WAIT);
}

SCENARIO(a_long_message_comes_in_pieces) {
  static char long_input[300000];
  memset(long_input, 'x', sizeof long_input - 1);
  start_peer(PEER_TCP, "", long_input);
  long fd = accept_from(serve(SOCK_STREAM, "::", PORT), "::ffff:127.0.0.1");
  size_t total = 0;
  for (long got; (got = WAITING(read, fd, buffer, sizeof buffer)) > 0; total += got)
    CHECK(got <= 65536);
  CHECK(total == strlen(long_input));
}

SCENARIO(datagrams_keep_their_bounds_and_come_in_batches) {
  start_peer(PEER_UDP, "", "one||||three||four");
  long fd = serve(SOCK_DGRAM, "192.0.2.7", PORT);
  CHECK(VIRTUAL(setsockopt, fd, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int)) == 0);
  struct sockaddr_in6 caller;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in_pktinfo))];
  struct iovec piece = {buffer, 4};
  struct mmsghdr batch[3] = {{{&caller, sizeof caller, &piece, 1, control, sizeof control}}};
  batch[1].msg_hdr = batch[2].msg_hdr = (struct msghdr){.msg_iov = &piece, .msg_iovlen = 1};
  CHECK(WAITING(recvmmsg, fd, batch, 3) == 3 && is_at(&caller, "127.0.0.1"));
  CHECK(batch[0].msg_len == 3 && batch[1].msg_len == 0 && batch[2].msg_hdr.msg_flags & MSG_TRUNC);
  struct in_pktinfo *info = (struct in_pktinfo *)CMSG_DATA((struct cmsghdr *)control);
  CHECK(info->ipi_addr.s_addr == inet_addr("192.0.2.7"));
  CHECK(VIRTUAL(sendmmsg, fd, batch, 1) == 1);
  // A server may give each caller a connected socket of its own.
  CHECK(VIRTUAL(connect, fd, &caller, sizeof caller) == 0);
  CHECK(WAITING(recvmmsg, fd, batch, 3, MSG_WAITFORONE) == 1 && batch[0].msg_len == 4);
  CHECK(WAITING(read, fd, buffer, 9) == RUN_IS_OVER);
}

SCENARIO(a_client_meets_the_peer_at_any_host) {
  start_peer(PEER_TCP, "", "hello");
  struct sockaddr_in6 server = address_of("2001:db8::1", PORT), seen;
  for (int try = 0; try < 2; try++) {
    long fd = VIRTUAL(socket, AF_INET6, SOCK_STREAM);
    CHECK(VIRTUAL(connect, fd, &server, sizeof server) == 0);
    CHECK(VIRTUAL(getpeername, fd, &seen, &(socklen_t){sizeof seen}) == 0);
    CHECK(is_at(&seen, "2001:db8::1") && (!try || (receives(fd, "hello") && receives(fd, ""))));
    CHECK(VIRTUAL(close, fd) == 0);
  }
  long fd = VIRTUAL(socket, AF_INET6, SOCK_STREAM);
  CHECK(VIRTUAL(connect, fd, &server, sizeof server) == -ECONNREFUSED);
}

SCENARIO(a_datagram_client_is_answered_where_it_asks_from) {
  start_peer(PEER_UDP, "", "first||second");
  struct sockaddr_in6 server = address_of("192.0.2.1", PORT), seen;
  for (int i = 0; i < 2; i++) {
    long fd = VIRTUAL(socket, AF_INET, SOCK_DGRAM);
    CHECK(VIRTUAL(sendto, fd, "?", 1, 0, &server, sizeof server) == 1);
    CHECK(WAITING(recvfrom, fd, buffer, 9, 0, &seen, &(socklen_t){sizeof seen}) == 5 + i);
    CHECK(is_at(&seen, "192.0.2.1") && ntohs(seen.sin6_port) == PORT);
  }
}

SCENARIO(a_path_is_known_under_any_spelling) {
  start_peer(PEER_UNIX, "run/control", "one||||two");
  struct sockaddr_un address = {AF_UNIX, "./control"};
  long listener = VIRTUAL(socket, AF_UNIX, SOCK_SEQPACKET);
  CHECK(VIRTUAL(mkdir, "run", 0700) == 0 && VIRTUAL(chdir, "run") == 0);
  CHECK(VIRTUAL(bind, listener, &address, sizeof address) == 0 &&
        VIRTUAL(listen, listener, 0) == 0);
  long fd = WAITING(accept, listener);
  CHECK(receives(fd, "one") && receives(fd, "") && receives(fd, "two") && receives(fd, ""));
}

SCENARIO(local_datagrams_can_be_answered) {
  start_peer(PEER_UNIX, "@name", "one||two");
  struct sockaddr_un address = {AF_UNIX, "\0name"}, caller;
  socklen_t length = sizeof caller;
  long fd = VIRTUAL(socket, AF_UNIX, SOCK_DGRAM);
  CHECK(VIRTUAL(bind, fd, &address, sizeof address) == 0);
  CHECK(WAITING(recvfrom, fd, buffer, 9, 0, &caller, &length) == 3);
  CHECK(VIRTUAL(sendto, fd, "ok", 2, 0, &caller, length) == 2 && receives(fd, "two"));
}

SCENARIO(a_local_client_meets_the_peer) {
  start_peer(PEER_UNIX, "/nowhere/server", "one");
  struct sockaddr_un address = {AF_UNIX, "/nowhere/server"};
  long fd = VIRTUAL(socket, AF_UNIX, SOCK_STREAM);
  CHECK(VIRTUAL(connect, fd, &address, sizeof address) == 0 && VIRTUAL(write, fd, "?", 1) == 1);
  CHECK(receives(fd, "one") && receives(fd, ""));
}

SCENARIO(the_peer_waits_for_a_sleeper_but_not_for_ever) {
  start_peer(PEER_TCP, "", "one||two||three");
  long listener = serve(SOCK_STREAM, "127.0.0.1", PORT);
  CHECK(idle(60 * SECOND, true) == VFS_IDLE_PATIENT);
  CHECK(VIRTUAL(poll, (&(struct pollfd){(int)listener, POLLIN}), 1, 0) == 0);
  long fd = accept_from(listener, "127.0.0.1");
  CHECK(receives(fd, "one") && idle(SECOND, true) == VFS_IDLE_PATIENT && receives(fd, "two"));
  int ticks = 0;
  for (long verdict; (verdict = idle(SECOND, false)) != VFS_IDLE_DONE;)
    CHECK((ticks += verdict == VFS_IDLE_PATIENT) < 20);
  CHECK(ticks > 0);
}

SCENARIO(a_tick_does_not_keep_a_run_alive_but_a_short_timer_fires) {
  start_peer(PEER_UDP, "", "one");
  long fd = serve(SOCK_DGRAM, "127.0.0.1", PORT);
  for (int is_short = 0; is_short < 2; is_short++, next_input("one")) {
    CHECK(receives(fd, "one") && VIRTUAL(recvfrom, fd, buffer, 9, MSG_DONTWAIT) == -EAGAIN);
    if (is_short) CHECK(idle(SECOND / 1000, false) == VFS_IDLE_PATIENT);
    CHECK(idle(is_short ? SECOND / 1000 : SECOND, false) == VFS_IDLE_DONE);
  }
}

SCENARIO(the_places_of_a_target_that_misses_the_peer_are_listed) {
  start_peer(PEER_TCP, "", "");
  serve(SOCK_DGRAM, "::", PORT);
  serve(SOCK_STREAM, "::1", 8080);
  long listener = serve(SOCK_STREAM, "127.0.0.1", 8080);
  CHECK(WAITING(accept, listener) == CALL_BAIL);
  CHECK(!observations.peer.has_met && !strcmp(observations.peer.places, "udp:80, tcp:8080"));
}

SCENARIO(an_address_without_a_family_is_taken_as_by_the_kernel) {
  start_peer(PEER_UDP, "", "one");
  struct sockaddr_in6 address = address_of("127.0.0.1", PORT), caller;
  address.sin6_family = AF_UNSPEC;
  long fd = VIRTUAL(socket, AF_INET, SOCK_DGRAM), other = VIRTUAL(socket, AF_INET, SOCK_DGRAM);
  CHECK(VIRTUAL(bind, fd, &address, sizeof address) == -EAFNOSUPPORT);
  struct sockaddr_in any = {AF_UNSPEC, htons(PORT)};
  CHECK(VIRTUAL(bind, fd, &any, sizeof any - 1) == -EINVAL);
  CHECK(VIRTUAL(bind, fd, &any, sizeof any) == 0);
  CHECK(WAITING(recvfrom, fd, buffer, 9, 0, &caller, &(socklen_t){sizeof caller}) == 3);
  CHECK(VIRTUAL(sendto, other, "own", 3, 0, &address, sizeof address) == 3 && receives(fd, "own"));
}

SCENARIO(the_largest_datagrams_can_be_sent) {
  start_peer(PEER_UDP, "", "");
  const char *hosts[] = {"127.0.0.1", "::ffff:127.0.0.1", "::1"};
  const long largest[] = {65507, 65507, 65527};
  for (int i = 0; i < 3; i++) {
    struct sockaddr_in6 to = address_of(hosts[i], PORT);
    long fd = VIRTUAL(socket, to.sin6_family, SOCK_DGRAM);
    CHECK(VIRTUAL(sendto, fd, buffer, largest[i], 0, &to, sizeof to) == largest[i]);
    CHECK(VIRTUAL(sendto, fd, buffer, largest[i] + 1, 0, &to, sizeof to) == -EMSGSIZE);
  }
}

SCENARIO(a_fast_open_connects) {
  start_peer(PEER_TCP, "", "hello");
  struct sockaddr_in6 server = address_of("192.0.2.1", PORT), closed = address_of("192.0.2.1", 81);
  long fd = VIRTUAL(socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK);
  CHECK(VIRTUAL(sendto, fd, "hi", 2, MSG_FASTOPEN, &server, sizeof server) == -EINPROGRESS);
  CHECK(VIRTUAL(sendto, fd, "hi", 2, MSG_FASTOPEN, &server, sizeof server) == 2);
  CHECK(VIRTUAL(close, fd) == 0 && VIRTUAL(socket, AF_INET, SOCK_STREAM) == fd);
  CHECK(VIRTUAL(sendto, fd, "hi", 2, MSG_FASTOPEN, &closed, sizeof closed) == -ECONNREFUSED);
  CHECK(VIRTUAL(sendto, fd, "hi", 2, MSG_FASTOPEN, &server, sizeof server) == 2);
  CHECK(VIRTUAL(sendto, fd, "hi", 2, MSG_FASTOPEN, &server, sizeof server) == -EISCONN);
  CHECK(receives(fd, "hello") && !signals_raised);
}

static long option_of(long fd, int level, int name) {
  int value;
  long error = VIRTUAL(getsockopt, fd, level, name, &value, &(socklen_t){sizeof value});
  return error ? error : value;
}

SCENARIO(a_connection_has_the_measures_of_loopback) {
  start_peer(PEER_TCP, "", "");
  long fd = accept_from(serve(SOCK_STREAM, "0.0.0.0", PORT), "127.0.0.1");
  struct tcp_info info;
  CHECK(VIRTUAL(getsockopt, fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0);
  CHECK(info.tcpi_rtt && info.tcpi_rto && info.tcpi_snd_cwnd && info.tcpi_advmss);
  CHECK(info.tcpi_pmtu == 65535 && option_of(fd, IPPROTO_IP, IP_MTU) == 65535);
  struct sockaddr_in6 to = address_of("::1", PORT);
  fd = VIRTUAL(socket, AF_INET6, SOCK_DGRAM);
  CHECK(option_of(fd, IPPROTO_IPV6, IPV6_MTU) == -ENOTCONN);
  CHECK(VIRTUAL(connect, fd, &to, sizeof to) == 0 &&
        option_of(fd, IPPROTO_IPV6, IPV6_MTU) == 65536);
}

SCENARIO(a_server_may_prepare_for_urgent_data) {
  start_peer(PEER_TCP, "", "");
  long fd = accept_from(serve(SOCK_STREAM, "0.0.0.0", PORT), "127.0.0.1");
  struct f_owner_ex owner;
  int value = -1;
  CHECK(VIRTUAL(fcntl, fd, F_GETOWN) == 0 && VIRTUAL(fcntl, fd, F_SETOWN, getpid()) == 0);
  CHECK(VIRTUAL(fcntl, fd, F_GETOWN_EX, &owner) == 0);
  CHECK(owner.type == F_OWNER_PID && owner.pid == getpid());
  CHECK(VIRTUAL(ioctl, fd, SIOCSPGRP, &(int){-getpgrp()}) == 0);
  CHECK(VIRTUAL(ioctl, fd, SIOCGPGRP, &value) == 0 && value == -getpgrp());
  CHECK(receives(fd, "") && VIRTUAL(shutdown, fd, SHUT_WR) == 0);
  CHECK(VIRTUAL(ioctl, fd, SIOCATMARK, &value) == 0 && value == 0);
}

SCENARIO(a_file_may_change_once_the_peer_has_it) {
  start_peer(PEER_TCP, "", "one");
  long fd = accept_from(serve(SOCK_STREAM, "0.0.0.0", PORT), "127.0.0.1");
  long file = VIRTUAL(open, "page", O_RDWR | O_CREAT, 0600);
  CHECK(receives(fd, "one") && VIRTUAL(write, file, "old", 3) == 3);
  CHECK(VIRTUAL(sendfile, fd, file, &(off_t){0}, 3) == 3);
  CHECK(VIRTUAL(pwrite64, file, "new", 3, 0) == 3 && holds("page", "new"));
}

SCENARIO(a_datagram_client_may_turn_to_another_host) {
  start_peer(PEER_UDP, "", "one||two||six");
  const char *asked[] = {"239.255.255.250", "127.0.0.1", "2001:db8::1"};
  const char *answering[] = {"127.0.0.1", "127.0.0.1", "2001:db8::1"};
  for (int i = 0; i < 3; i++) {
    struct sockaddr_in6 server = address_of(asked[i], PORT), seen;
    long fd = VIRTUAL(socket, server.sin6_family, SOCK_DGRAM);
    CHECK(VIRTUAL(sendto, fd, "?", 1, 0, &server, sizeof server) == 1);
    CHECK(WAITING(recvfrom, fd, buffer, 9, 0, &seen, &(socklen_t){sizeof seen}) == 3);
    CHECK(is_at(&seen, answering[i]) && VIRTUAL(close, fd) == 0);
  }
}

// Its own real sockets show that a real port is neither needed nor reached.
SCENARIO(real_sockets_are_out_of_reach) {
  struct sockaddr_in6 address = address_of("127.0.0.1", 0);
  struct sockaddr_un log = {AF_UNIX, "log"};
  struct pollfd real[] = {{socket(AF_INET, SOCK_STREAM, 0), POLLIN},
                          {socket(AF_UNIX, SOCK_DGRAM, 0), POLLIN}};
  CHECK(bind(real[0].fd, (struct sockaddr *)&address, sizeof address) == 0);
  CHECK(getsockname(real[0].fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
  CHECK(listen(real[0].fd, 1) == 0 && bind(real[1].fd, (struct sockaddr *)&log, sizeof log) == 0);
  start_peer(PEER_TCP, "", "");
  long fd = VIRTUAL(socket, AF_INET, SOCK_STREAM);
  CHECK(VIRTUAL(connect, fd, &address, sizeof address) == -ECONNREFUSED);
  serve(SOCK_STREAM, "127.0.0.1", ntohs(address.sin6_port));
  CHECK(VIRTUAL(sendto, VIRTUAL(socket, AF_UNIX, SOCK_DGRAM), "x", 1, 0, &log, sizeof log) == 1);
  CHECK(VIRTUAL(connect, VIRTUAL(socket, AF_UNIX, SOCK_STREAM), &log, sizeof log) == -ECONNREFUSED);
  CHECK(VIRTUAL(socket, AF_INET, SOCK_RAW, IPPROTO_ICMP) == -EPERM);
  CHECK(poll(real, 2, 0) == 0);
}

static long real_call(const struct call *c) {
  long result =
      syscall(c->number, c->arg[0], c->arg[1], c->arg[2], c->arg[3], c->arg[4], c->arg[5]);
  return result < 0 ? -errno : result;
}

// Describes the interfaces as a program would learn of them. Lifetimes and counters are left out.
static void describe_interfaces(long (*make)(const struct call *), char *text, size_t room) {
  FILE *out = fmemopen(text, room, "w");
  long fd = make(CALL(socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
  struct sockaddr_nl own, sender;
  struct {
    struct nlmsghdr header;
    struct ifaddrmsg body;
  } request = {{sizeof request, RTM_GETADDR, NLM_F_REQUEST | NLM_F_DUMP, 7}};
  CHECK(make(CALL(write, fd, &request, sizeof request)) == sizeof request);
  CHECK(make(CALL(getsockname, fd, &own, &(socklen_t){sizeof own})) == 0);
  for (long got; (got = make(CALL(recvfrom, fd, buffer, 4096, MSG_DONTWAIT, &sender,
                                  &(socklen_t){sizeof sender}))) > 0;)
    for (struct nlmsghdr *h = (void *)buffer; NLMSG_OK(h, got); h = NLMSG_NEXT(h, got))
      fprintf(out, "%d %u %u %d %u\n", h->nlmsg_type, h->nlmsg_len, h->nlmsg_seq,
              h->nlmsg_pid == own.nl_pid, sender.nl_pid);
  fd = make(CALL(socket, AF_INET, SOCK_DGRAM));
  struct ifreq all[16] = {0};
  struct ifconf list = {sizeof all, {(char *)all}};
  CHECK(make(CALL(ioctl, fd, SIOCGIFCONF, &list)) == 0 && list.ifc_len > 0);
  const long requests[] = {SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFHWADDR, SIOCGIFINDEX, SIOCGIFNAME};
  for (struct ifreq *one = all; one <= all + list.ifc_len / sizeof *all && one < all + 16; one++) {
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
      fprintf(out, "%ld ", make(CALL(ioctl, fd, requests[i], one)));
      for (size_t at = 0; at < sizeof *one; at++) fprintf(out, "%x,", ((char *)one)[at]);
    }
  }
  CHECK(fclose(out) == 0);
}

SCENARIO(interfaces_are_the_kernels) {
  static char ours[1 << 16], theirs[1 << 16];
  start_peer(PEER_NONE, "", "");
  describe_interfaces(vfs_call, ours, sizeof ours);
  describe_interfaces(real_call, theirs, sizeof theirs);
  CHECK(strstr(theirs, "3 20 7 1 0\n") && !strcmp(ours, theirs));
  // An empty request, which the kernel would reject too.
  struct nlmsghdr change = {sizeof change, RTM_SETLINK, NLM_F_REQUEST};
  long fd = VIRTUAL(socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  CHECK(VIRTUAL(write, fd, &change, sizeof change) == CALL_BAIL);
}
