// Socket addresses, and one form for the hosts of IPv4 and IPv6.
#pragma once

#include <linux/netlink.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

struct address {
  socklen_t length;
  union {
    sa_family_t family;
    struct sockaddr_un local;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_nl netlink;
    struct sockaddr_storage storage;
  };
};

enum { LOCAL_NAME_OFFSET = offsetof(struct sockaddr_un, sun_path) };

// An IPv6 address as a number. One of IPv4 is mapped into ::ffff:0:0/96, as the kernel shows it.
typedef unsigned __int128 ip_host;

#define HOST_ANY_V6 ((ip_host)0)
#define HOST_HOME_V6 ((ip_host)1)
#define HOST_ANY_V4 ((ip_host)0xffff00000000)
#define HOST_HOME_V4 (HOST_ANY_V4 | INADDR_LOOPBACK)

static inline bool ip_is_v4(ip_host host) { return host >> 32 == HOST_ANY_V4 >> 32; }
static inline bool ip_is_any(ip_host host) { return host == HOST_ANY_V4 || host == HOST_ANY_V6; }
static inline ip_host ip_any(int family) { return family == AF_INET ? HOST_ANY_V4 : HOST_ANY_V6; }
static inline ip_host ip_home_for(ip_host host) {
  return ip_is_v4(host) ? HOST_HOME_V4 : HOST_HOME_V6;
}

bool ip_is_loopback(ip_host host);
// Multicast, or a broadcast that every machine knows. No packet comes from there.
bool ip_is_group(ip_host host);

ip_host ip_from_v4(struct in_addr v4);
ip_host ip_from_v6(const struct in6_addr *v6);
struct in_addr ip_to_v4(ip_host host);
struct in6_addr ip_to_v6(ip_host host);

// Both families keep the port in the same place. It stays in network order.
static inline in_port_t address_port(const struct address *address) { return address->v4.sin_port; }

ip_host address_host(const struct address *address);
void address_set_host(struct address *address, ip_host host);
struct address address_make(int family, ip_host host, in_port_t port);

// The storage is longer than any address, and cleared, so the path is terminated.
static inline const char *address_path(const struct address *address) {
  return (const char *)&address->storage + LOCAL_NAME_OFFSET;
}

// Copy an address from and to the target. `length_pointer` is a socklen_t of the target's.
void address_read(struct address *address, long from, int length);
long address_write(const struct address *address, long to, long length_pointer);
