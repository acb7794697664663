// Network addresses, the properties of sockets, and waiting for descriptors.

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/ether.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/syscall.h"
#include "rezzan/intercept/table.h"

enum { ETHERNET_TEXT_BYTES = sizeof "ff:ff:ff:ff:ff:ff" };

SPECIALIZED size_t address_bytes(int family) {
  if (family == AF_INET6) return sizeof(struct in6_addr);
  return family == AF_INET ? sizeof(struct in_addr) : 0;
}

// For a function that stores up to `*size` bytes, and then sets that to the size of the whole.
#define GIVES_SIZED(name, parameters, destination, ...)             \
  INTERCEPTOR(int, name, UNPACK parameters) {                       \
    struct landing landing = landing_open_sized(destination, size); \
    int result = REAL(name)(__VA_ARGS__);                           \
    LANDING_CLOSE(&landing, result < 0 ? 0 : *size);                \
    return result;                                                  \
  }

#define GIVES_ADDRESS(name)                                                            \
  GIVES_SIZED(name, (int fd, __SOCKADDR_ARG to, socklen_t *size), to.__sockaddr__, fd, \
              (struct sockaddr *)landing.start, size)

// For a function that stores `bytes` of any value at `address` if `succeeds` holds of its result.
#define PARSES_ADDRESS(type, name, parameters, arguments, bytes, succeeds, checks) \
  INTERCEPTOR(type, name, UNPACK parameters) {                                     \
    checks;                                                                        \
    size_t room = address ? access_room(address, bytes) : UNLIMITED;               \
    type result = REAL(name) arguments;                                            \
    if (succeeds) check_against_room(address, bytes, room, ACCESS_WRITE);          \
    return result;                                                                 \
  }

// Judged beforehand, since a list with garbage in it may wait for ever. The kernel refuses a count
// above the limit on descriptors without looking at the list.
static void check_polled(const struct pollfd *list, nfds_t count) {
  size_t bytes = (unsigned)count * sizeof *list, room = list ? access_room(list, bytes) : bytes;
  struct rlimit files = {0};
  if (room < bytes && raw_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &files) == 0 &&
      (unsigned)count <= files.rlim_cur)
    report_access(list, bytes, room, ACCESS_WRITE);
}

#define POLLS(name, parameters, arguments, checks)                               \
  INTERCEPTOR(int, name, struct pollfd *list, nfds_t count, UNPACK parameters) { \
    check_polled(list, count);                                                   \
    checks;                                                                      \
    return REAL(name)(list, count, UNPACK arguments);                            \
  }

// clang-format off
GIVES_ADDRESS(accept)
GIVES_ADDRESS(getpeername)
GIVES_ADDRESS(getsockname)
GIVES_SIZED(accept4, (int fd, __SOCKADDR_ARG to, socklen_t *size, int flags), to.__sockaddr__,
            fd, (struct sockaddr *)landing.start, size, flags)
GIVES_SIZED(getsockopt, (int fd, int level, int option, void *to, socklen_t *size), to,
            fd, level, option, landing.start, size)

PARSES_ADDRESS(int, inet_pton, (int family, const char *text, void *address),
               (family, text, address), address_bytes(family), result == 1,
               if (address_bytes(family)) check_string(text))
PARSES_ADDRESS(int, inet_aton, (const char *text, struct in_addr *address), (text, address),
               sizeof *address, result, STRING(text))
GIVES_TEXT(const char *, inet_ntop, (int family, const void *address, char *to, socklen_t size),
           (family, address, to, capacity), size, check_read(address, address_bytes(family)))

CHECKED(int, getaddrinfo,
        (const char *host, const char *service, const struct addrinfo *hints,
         struct addrinfo **found),
        (host, service, hints, found), STRING(host); STRING(service); READS(hints); FILLS(found))
CHECKED(int, getnameinfo,
        (const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
         char *service, socklen_t service_size, int flags),
        (address, size, host, host_size, service, service_size, flags),
        check_offered(address, min_size(size, sizeof *address), ACCESS_READ);
        STORES(host, host_size); STORES(service, service_size))
CHECKED(int, getifaddrs, (struct ifaddrs **list), (list), UPDATES(list))
CHECKED(unsigned, if_nametoindex, (const char *name), (name), STRING(name))
GIVES_TEXT(char *, if_indextoname, (unsigned number, char *to), (number, to), IF_NAMESIZE, )

CHECKED(struct ether_addr *, ether_aton, (const char *text), (text), STRING(text))
CHECKED(char *, ether_ntoa, (const struct ether_addr *address), (address), READS(address))
PARSES_ADDRESS(struct ether_addr *, ether_aton_r, (const char *text, struct ether_addr *address),
               (text, address), sizeof *address, result, STRING(text))
PARSES_ADDRESS(int, ether_hostton, (const char *host, struct ether_addr *address), (host, address),
               sizeof *address, result == 0, STRING(host))
PARSES_ADDRESS(int, ether_line, (const char *line, struct ether_addr *address, char *host),
               (line, address, host), sizeof *address, result == 0,
               size_t size = check_string(line) + 1; STORES(host, size))
GIVES_TEXT(char *, ether_ntoa_r, (const struct ether_addr *address, char *to), (address, to),
           ETHERNET_TEXT_BYTES, READS(address))
CHECKED(int, ether_ntohost, (char *host, const struct ether_addr *address), (host, address),
        READS(address); size_t size = NI_MAXHOST; STORES(host, size))

POLLS(poll, (int timeout), (timeout), )
POLLS(__poll_chk, (int timeout, size_t limit), (timeout, limit), )
POLLS(ppoll, (const struct timespec *timeout, const sigset_t *mask), (timeout, mask),
      READS(timeout); READS(mask))
POLLS(__ppoll_chk, (const struct timespec *timeout, const sigset_t *mask, size_t limit),
      (timeout, mask, limit), READS(timeout); READS(mask))
CHECKED(int, eventfd_read, (int fd, eventfd_t *value), (fd, value), FILLS(value))
// clang-format on
