#include "common/network_guard.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define LOAD_UPPER(field) \
  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + sizeof(__u32))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define ANSWER(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

// The instructions after the value run only if the loaded word compares to it in that way.
#define LENGTH(...) (sizeof((struct sock_filter[]){__VA_ARGS__}) / sizeof(struct sock_filter))
#define IF(value, ...) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, LENGTH(__VA_ARGS__)), __VA_ARGS__
#define UNLESS(value, ...) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, LENGTH(__VA_ARGS__), 0), __VA_ARGS__
#define FROM(value, ...) \
  BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, value, 0, LENGTH(__VA_ARGS__)), __VA_ARGS__

enum { X32_CALLS = 0x40000000, TYPE_MASK = 0xf };

// The VFS makes sockets to ask the kernel about options and interfaces. Without an address, none of
// these kinds can send or receive a packet.
#define PLAIN_INTERNET_SOCKET                                                              \
  LOAD(args[1]), BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TYPE_MASK),                           \
      UNLESS(SOCK_STREAM, UNLESS(SOCK_DGRAM, ANSWER(EPERM))), LOAD(args[2]), IF(0, ALLOW), \
      IF(IPPROTO_TCP, ALLOW), IF(IPPROTO_UDP, ALLOW), ANSWER(EPROTONOSUPPORT)

// The numbers of the options that join a multicast group, which the kernel would announce.
#define JOINS_NO_GROUP(first, second)                                                          \
  LOAD(args[2]), IF(first, ANSWER(0)), IF(second, ANSWER(0)), IF(MCAST_JOIN_GROUP, ANSWER(0)), \
      IF(MCAST_JOIN_SOURCE_GROUP, ANSWER(0)), ALLOW

// clang-format off
static struct sock_filter program[] = {
    LOAD(arch),
    UNLESS(AUDIT_ARCH_X86_64, ANSWER(ENOSYS)),
    LOAD(nr),
    FROM(X32_CALLS, ANSWER(ENOSYS)),
    IF(SYS_io_uring_setup, ANSWER(ENOSYS)),
    // These only seem to work, so that a server which listens before its fork server gets that far.
    IF(SYS_bind, ANSWER(0)),
    IF(SYS_listen, ANSWER(0)),
    IF(SYS_connect, ANSWER(ENETUNREACH)),
    IF(SYS_sendmsg, ANSWER(ENETUNREACH)),
    IF(SYS_sendmmsg, ANSWER(ENETUNREACH)),
    IF(SYS_sendto, LOAD(args[4]), IF(0, LOAD_UPPER(args[4]), IF(0, ALLOW)), ANSWER(ENETUNREACH)),
    IF(SYS_setsockopt,
       LOAD(args[1]),
       IF(IPPROTO_IP, JOINS_NO_GROUP(IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP)),
       IF(IPPROTO_IPV6, JOINS_NO_GROUP(IPV6_JOIN_GROUP, IPV6_JOIN_ANYCAST)),
       ALLOW),
    IF(SYS_socket,
       LOAD(args[0]),
       IF(AF_UNIX, ALLOW),
       IF(AF_NETLINK, LOAD(args[2]), IF(NETLINK_ROUTE, ALLOW), ANSWER(EPROTONOSUPPORT)),
       UNLESS(AF_INET, UNLESS(AF_INET6, ANSWER(EAFNOSUPPORT))),
       PLAIN_INTERNET_SOCKET),
    ALLOW,
};
// clang-format on

bool network_guard_install(void) {
  struct sock_fprog filter = {sizeof program / sizeof *program, program};
  // Without the flag, older kernels slow the process down against speculation attacks.
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter) ==
             0;
}
