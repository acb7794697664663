#include "net/ancillary.h"

#include <sys/time.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "net/peer.h"
#include "tree/access.h"

enum { LOOPBACK_INDEX = 1, USUAL_HOP_LIMIT = 64, HEADER_BYTES = sizeof(struct cmsghdr) };

static struct passed_files *read_files(long from, size_t count) {
  if (count > MOST_PASSED_FILES) fail(EINVAL);
  if (!count) return NULL;
  int fds[MOST_PASSED_FILES];
  user_read(fds, from, count * sizeof *fds);
  struct passed_files *passed = run_allocate(sizeof *passed);
  passed->count = count;
  for (size_t i = 0; i < count; i++) {
    passed->files[i] = descriptor_find(fds[i]);
    if (!passed->files[i]) bail(WHY_CALL, "the run passes a closed descriptor");
  }
  return passed;
}

static void choose_source(struct message *message, ip_host host, unsigned interface) {
  if (interface > LOOPBACK_INDEX || !(ip_is_any(host) || ip_is_loopback(host)))
    bail_unless_isolated(WHY_NETWORK, "the run sends from an address beyond loopback");
  if (!ip_is_any(host)) message->local_host = host;
}

static bool is_item(const struct cmsghdr *item, int level, int type, size_t bytes) {
  return item->cmsg_level == level && item->cmsg_type == type && item->cmsg_len == CMSG_LEN(bytes);
}

static void read_item(const struct socket *socket, struct message *message,
                      const struct cmsghdr *item, long data) {
  bool is_udp = socket->protocol == &udp_protocol;
  struct in_pktinfo v4;
  struct in6_pktinfo v6;
  if (socket->family == AF_UNIX && item->cmsg_level == SOL_SOCKET &&
      item->cmsg_type == SCM_RIGHTS) {
    if (message->passed) bail(WHY_CALL, "a message has several lists of descriptors");
    message->passed = read_files(data, (item->cmsg_len - HEADER_BYTES) / sizeof(int));
  } else if (is_udp && is_item(item, IPPROTO_IP, IP_PKTINFO, sizeof v4)) {
    user_read(&v4, data, sizeof v4);
    choose_source(message, ip_from_v4(v4.ipi_spec_dst), v4.ipi_ifindex);
  } else if (is_udp && socket->family == AF_INET6 &&
             is_item(item, IPPROTO_IPV6, IPV6_PKTINFO, sizeof v6)) {
    user_read(&v6, data, sizeof v6);
    choose_source(message, ip_from_v6(&v6.ipi6_addr), v6.ipi6_ifindex);
  } else {
    bail_unless_isolated(WHY_CALL, "control data of level %d and type %d is not emulated",
                         item->cmsg_level, item->cmsg_type);
  }
}

void ancillary_read(const struct socket *socket, struct message *message,
                    const struct msghdr *header) {
  if (header->msg_controllen > INT32_MAX) fail(ENOBUFS);
  for (size_t at = 0; at + HEADER_BYTES <= header->msg_controllen;) {
    struct cmsghdr item;
    long address = (long)header->msg_control + (long)at;
    user_read(&item, address, sizeof item);
    if (item.cmsg_len < HEADER_BYTES || item.cmsg_len > header->msg_controllen - at) fail(EINVAL);
    read_item(socket, message, &item, address + HEADER_BYTES);
    at += CMSG_ALIGN(item.cmsg_len);
  }
}

struct writer {
  struct message *message;
  char *cursor;
  size_t room;
};

// Like the kernel, cuts an item that does not fit.
static void put(struct writer *writer, int level, int type, const void *data, size_t bytes) {
  if (writer->room < CMSG_LEN(bytes)) writer->message->result_flags |= MSG_CTRUNC;
  if (writer->room < HEADER_BYTES) return;
  struct cmsghdr item = {min_size(CMSG_LEN(bytes), writer->room), level, type};
  if (host_copy(writer->cursor, &item, sizeof item) ||
      host_copy(writer->cursor + sizeof item, data, item.cmsg_len - sizeof item))
    bail(WHY_CALL, "a fault loses control data");
  size_t used = min_size(CMSG_SPACE(bytes), writer->room);
  writer->cursor += used;
  writer->room -= used;
}

#define PUT(writer, level, type, value) put(writer, level, type, &(value), sizeof(value))

// Installs as many of the files as the control buffer can name.
static void put_files(struct writer *writer, const struct passed_files *passed) {
  size_t fitting = writer->room > HEADER_BYTES ? (writer->room - HEADER_BYTES) / sizeof(int) : 0;
  size_t count = min_size(passed->count, fitting);
  if (count < passed->count) writer->message->result_flags |= MSG_CTRUNC;
  if (!count) return;
  int fds[MOST_PASSED_FILES];
  for (size_t i = 0; i < count; i++) {
    fds[i] = descriptor_lowest_free(0);
    if ((uint64_t)fds[i] >= descriptors.limit)
      bail(WHY_CALL, "passed descriptors exceed the limit");
    descriptor_install(fds[i], passed->files[i], writer->message->flags & MSG_CMSG_CLOEXEC);
  }
  put(writer, SOL_SOCKET, SCM_RIGHTS, fds, count * sizeof *fds);
}

static void put_time(struct writer *writer, const bool *flags) {
  if (!flags[FLAG_TIME_STAMP] && !flags[FLAG_FINE_TIME_STAMP]) return;
  struct timespec now = clock_for_files();
  struct timeval rounded = {now.tv_sec, now.tv_nsec / 1000};
  if (flags[FLAG_FINE_TIME_STAMP])
    PUT(writer, SOL_SOCKET, SCM_TIMESTAMPNS, now);
  else
    PUT(writer, SOL_SOCKET, SCM_TIMESTAMP, rounded);
}

static void put_v4_items(struct writer *writer, const bool *flags, ip_host host, in_port_t port) {
  struct in_pktinfo info = {.ipi_addr = ip_to_v4(host)};
  if (writer->message->has_route)
    info = (struct in_pktinfo){LOOPBACK_INDEX, info.ipi_addr, info.ipi_addr};
  struct sockaddr_in destination = {.sin_family = AF_INET, port, ip_to_v4(host)};
  if (flags[FLAG_PACKET_INFO]) PUT(writer, IPPROTO_IP, IP_PKTINFO, info);
  if (flags[FLAG_TTL]) PUT(writer, IPPROTO_IP, IP_TTL, (int){USUAL_HOP_LIMIT});
  if (flags[FLAG_TOS]) PUT(writer, IPPROTO_IP, IP_TOS, (uint8_t){0});
  if (flags[FLAG_DESTINATION]) PUT(writer, IPPROTO_IP, IP_ORIGDSTADDR, destination);
}

static void put_v6_items(struct writer *writer, const bool *flags) {
  if (flags[FLAG_V6_HOP_LIMIT]) PUT(writer, IPPROTO_IPV6, IPV6_HOPLIMIT, (int){USUAL_HOP_LIMIT});
  if (flags[FLAG_V6_CLASS]) PUT(writer, IPPROTO_IPV6, IPV6_TCLASS, (int){0});
}

static void put_datagram_items(struct writer *writer, const struct socket *socket) {
  const bool *flags = socket->options.flags;
  ip_host host = writer->message->local_host;
  struct in6_pktinfo info = {ip_to_v6(host), writer->message->has_route ? LOOPBACK_INDEX : 0};
  put_time(writer, flags);
  if (flags[FLAG_V6_PACKET_INFO]) PUT(writer, IPPROTO_IPV6, IPV6_PKTINFO, info);
  if (ip_is_v4(host))
    put_v4_items(writer, flags, host, address_port(&socket->own));
  else
    put_v6_items(writer, flags);
}

size_t ancillary_write(const struct socket *socket, struct message *message,
                       const struct msghdr *header) {
  size_t room = header->msg_control ? header->msg_controllen : 0;
  struct writer writer = {message, header->msg_control, room};
  struct ucred sender = {identity.process, identity.user, identity.group};
  // A UDP socket that has been shut down returns no datagram, and so no host.
  if (message->local_host) put_datagram_items(&writer, socket);
  if (socket->family == AF_UNIX && socket->options.flags[FLAG_CREDENTIALS])
    PUT(&writer, SOL_SOCKET, SCM_CREDENTIALS, sender);
  if (message->passed) put_files(&writer, message->passed);
  return room - writer.room;
}
