#include "net/address.h"

#include "base/bytes.h"
#include "core/user.h"
#include "core/words.h"

bool ip_is_loopback(ip_host host) {
  if (!ip_is_v4(host)) return host == HOST_HOME_V6;
  return (uint32_t)host >> 24 == IN_LOOPBACKNET && (host & IN_CLASSA_HOST) != IN_CLASSA_HOST;
}

bool ip_is_group(ip_host host) {
  uint32_t v4 = (uint32_t)host;
  if (!ip_is_v4(host)) return host >> 120 == 0xff;
  return IN_MULTICAST(v4) || v4 == INADDR_BROADCAST || v4 == (INADDR_LOOPBACK | IN_CLASSA_HOST);
}

ip_host ip_from_v4(struct in_addr v4) { return HOST_ANY_V4 | __builtin_bswap32(v4.s_addr); }

ip_host ip_from_v6(const struct in6_addr *v6) {
  const any_word *halves = (const any_word *)v6;
  return (ip_host)__builtin_bswap64(halves[0]) << 64 | __builtin_bswap64(halves[1]);
}

struct in_addr ip_to_v4(ip_host host) {
  return (struct in_addr){__builtin_bswap32((uint32_t)host)};
}

struct in6_addr ip_to_v6(ip_host host) {
  struct in6_addr v6;
  ((any_word *)&v6)[0] = __builtin_bswap64((uint64_t)(host >> 64));
  ((any_word *)&v6)[1] = __builtin_bswap64((uint64_t)host);
  return v6;
}

ip_host address_host(const struct address *address) {
  return address->family == AF_INET ? ip_from_v4(address->v4.sin_addr)
                                    : ip_from_v6(&address->v6.sin6_addr);
}

void address_set_host(struct address *address, ip_host host) {
  if (address->family == AF_INET)
    address->v4.sin_addr = ip_to_v4(host);
  else
    address->v6.sin6_addr = ip_to_v6(host);
}

struct address address_make(int family, ip_host host, in_port_t port) {
  struct address address;
  words_clear(&address, sizeof address);
  address.length = family == AF_INET ? sizeof address.v4 : sizeof address.v6;
  address.family = family;
  address.v4.sin_port = port;
  address_set_host(&address, host);
  return address;
}

void address_read(struct address *address, long from, int length) {
  if ((unsigned)length > sizeof address->storage) fail(EINVAL);
  words_clear(address, sizeof *address);
  address->length = length;
  user_read(&address->storage, from, length);
}

long address_write(const struct address *address, long to, long length_pointer) {
  int room;
  if (host_copy(&room, (void *)length_pointer, sizeof room)) return -EFAULT;
  if (room < 0) return -EINVAL;
  if (host_copy((void *)to, &address->storage, min_size(room, address->length))) return -EFAULT;
  return host_copy((void *)length_pointer, &address->length, sizeof room) ? -EFAULT : 0;
}
