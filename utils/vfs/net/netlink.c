// Routing netlink. The kernel answers each query at once, on a socket that lasts only that long.
// Nothing else is passed on, and the interfaces seem never to change, so no event arrives.

#include <linux/rtnetlink.h>
#include <poll.h>

#include "base/bytes.h"
#include "net/peer.h"
#include "net/probe.h"
#include "tree/access.h"

// The kernel numbers a process's further sockets downwards from here.
#define FIRST_SPARE_NUMBER ((uint32_t)-4097)

// Each kind of object has four types of message: new, delete, get and set.
enum { OPERATIONS = 4, GET = RTM_GETLINK - RTM_NEWLINK, LARGEST_REQUEST = 4096 };

static bool is_taken(uint32_t number) {
  for (const struct socket *other = newest_socket; other; other = other->earlier)
    if (other->family == AF_NETLINK && !other->is_closed && other->own.netlink.nl_pid == number)
      return true;
  return false;
}

static void take_number(struct socket *socket) {
  if (socket->is_bound) return;
  uint32_t number = identity.process;
  for (uint32_t spare = FIRST_SPARE_NUMBER; is_taken(number); spare--) number = spare;
  socket->own.netlink.nl_pid = number;
  socket->is_bound = true;
}

static void check_address(const struct address *address) {
  if (address->length < sizeof address->netlink || address->family != AF_NETLINK) fail(EINVAL);
}

static long netlink_bind(struct socket *socket, const struct address *address) {
  check_address(address);
  uint32_t number = address->netlink.nl_pid;
  if (socket->is_bound && number != socket->own.netlink.nl_pid) return -EINVAL;
  if (number && !socket->is_bound) {
    if (is_taken(number)) return -EADDRINUSE;
    socket->own.netlink.nl_pid = number;
    socket->is_bound = true;
  }
  take_number(socket);
  socket->own.netlink.nl_groups = address->netlink.nl_groups;
  return 0;
}

static noreturn void refuse(void) {
  bail_unless_isolated(WHY_NETWORK, "the run sends a netlink message that is not a plain query");
  fail(EPERM);
}

static void check_destination(const struct address *address) {
  check_address(address);
  if (address->netlink.nl_pid || address->netlink.nl_groups) refuse();
}

static long netlink_connect(struct socket *socket, const struct message *call) {
  const struct address *address = &call->address;
  check_destination(address);
  take_number(socket);
  return 0;
}

// The next whole message of a datagram, or NULL.
static struct nlmsghdr *next_message(const struct packet *packet, size_t *offset) {
  if (*offset + NLMSG_HDRLEN > packet->end) return NULL;
  struct nlmsghdr *header = (struct nlmsghdr *)(packet->data + *offset);
  if (header->nlmsg_len < NLMSG_HDRLEN || header->nlmsg_len > packet->end - *offset) return NULL;
  *offset += NLMSG_ALIGN(header->nlmsg_len);
  return header;
}

static void check_queries(const struct packet *request) {
  size_t offset = 0;
  for (const struct nlmsghdr *header; (header = next_message(request, &offset));)
    if (header->nlmsg_type < RTM_BASE || (header->nlmsg_type - RTM_BASE) % OPERATIONS != GET)
      refuse();
}

// The kernel sizes later datagrams by the largest buffer that it has seen, so ours just fits.
static long take_answers(const struct call *c) {
  struct socket *socket = (struct socket *)c->arg[0];
  long fd = c->arg[1];
  for (long bytes; (bytes = kernel(SYS_recvfrom, fd, NULL, 0, MSG_PEEK | MSG_TRUNC)) > 0;) {
    struct packet *packet = run_new(sizeof *packet);
    packet->data = run_allocate(bytes);
    packet->capacity = packet->end = bytes;
    kernel(SYS_read, fd, packet->data, bytes);
    size_t offset = 0;
    for (struct nlmsghdr *header; (header = next_message(packet, &offset));)
      header->nlmsg_pid = socket->own.netlink.nl_pid;
    packet->envelope = run_new(sizeof *packet->envelope);
    *packet->envelope = (struct envelope){.sender = socket, .from = socket->remote};
    queue_append(&socket->received, packet);
    socket_notify(socket, POLLIN | POLLRDNORM);
  }
  return 0;
}

static long netlink_send(struct socket *socket, struct message *message) {
  size_t bytes = message->io->left;
  if (message->address.length) check_destination(&message->address);
  if (bytes > LARGEST_REQUEST) refuse();
  take_number(socket);
  struct packet *request = packet_fill(message->io, bytes, bytes, 0);
  check_queries(request);
  long fd = probe_open(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK);
  long sent = kernel(SYS_write, fd, request->data, bytes);
  long problem = outcome_of_nested(take_answers, &(struct call){.arg = {(long)socket, fd}});
  kernel(SYS_close, fd);
  return problem ? problem : sent;
}

static long netlink_receive(struct socket *socket, struct message *message) {
  return socket->received.count ? socket_receive_datagram(socket, message)
                                : socket_would_block(socket, message);
}

static long netlink_shutdown(struct socket *socket, unsigned directions) {
  (void)socket;
  (void)directions;
  return -EOPNOTSUPP;
}

const struct protocol netlink_protocol = {
    .bind = netlink_bind,
    .connect = netlink_connect,
    .shutdown = netlink_shutdown,
    .send = netlink_send,
    .receive = netlink_receive,
    .poll = socket_always_writable,
    .close = socket_purge,
};
