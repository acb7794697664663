// The ioctl requests of sockets: their queues and owners, and the machine's interfaces.

#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "net/peer.h"
#include "net/probe.h"

enum { REMEMBERED_ANSWERS = 16, LONGEST_LIST = 64 << 10 };

// A server may ask for each packet what its interface is called.
static struct answer {
  int family;
  unsigned request;
  char key[IFNAMSIZ];  // The interface's name, or its index.
  long result;
  struct ifreq value;
} answers[REMEMBERED_ANSWERS];
static size_t answer_count;

void socket_forget_interfaces(void) { answer_count = 0; }

// The size of the answer to a request that only reads, or 0.
static size_t answer_bytes(unsigned request) {
  switch (request) {
    case SIOCGIFFLAGS: return sizeof(short);
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFMTU:
    case SIOCGIFMETRIC:
    case SIOCGIFTXQLEN: return sizeof(int);
    case SIOCGIFHWADDR: return sizeof(sa_family_t) + IFHWADDRLEN;
    case SIOCGIFADDR:
    case SIOCGIFDSTADDR:
    case SIOCGIFBRDADDR:
    case SIOCGIFNETMASK: return sizeof(struct sockaddr);
    default: return 0;
  }
}

static long ask_kernel(int family, unsigned request, void *argument) {
  long fd = probe_open(family, SOCK_DGRAM);
  long result = kernel(SYS_ioctl, fd, request, argument);
  kernel(SYS_close, fd);
  return result;
}

static const struct answer *find_answer(int family, unsigned request, const struct ifreq *asked) {
  struct answer wanted = {.family = family, .request = request, .value = *asked};
  if (request == SIOCGIFNAME) bytes_copy(wanted.key, &asked->ifr_ifindex, sizeof(int));
  for (size_t i = 0; request != SIOCGIFNAME && i < IFNAMSIZ - 1 && asked->ifr_name[i]; i++)
    wanted.key[i] = asked->ifr_name[i];
  for (size_t i = 0; i < min_size(answer_count, REMEMBERED_ANSWERS); i++)
    if (answers[i].family == family && answers[i].request == request &&
        bytes_equal(answers[i].key, wanted.key, IFNAMSIZ))
      return &answers[i];
  wanted.result = ask_kernel(family, request, &wanted.value);
  struct answer *answer = &answers[answer_count++ % REMEMBERED_ANSWERS];
  *answer = wanted;
  return answer;
}

static long ask_about_interface(int family, unsigned request, long argument) {
  struct ifreq asked;
  user_read(&asked, argument, sizeof asked);
  const struct answer *answer = find_answer(family, request, &asked);
  if (answer->result) return answer->result;
  if (request == SIOCGIFNAME)
    bytes_copy(asked.ifr_name, answer->value.ifr_name, string_length(answer->value.ifr_name) + 1);
  asked.ifr_name[IFNAMSIZ - 1] = '\0';
  bytes_copy(&asked.ifr_ifru, &answer->value.ifr_ifru, answer_bytes(request));
  user_write(argument, &asked, sizeof asked);
  return 0;
}

static long list_interfaces(int family, long argument) {
  struct ifconf theirs;
  user_read(&theirs, argument, sizeof theirs);
  size_t room = min_size(theirs.ifc_len < 0 ? 0 : theirs.ifc_len, LONGEST_LIST);
  struct ifconf ours = {(int)room, {theirs.ifc_buf ? run_allocate(room) : NULL}};
  long result = ask_kernel(family, SIOCGIFCONF, &ours);
  if (result) return result;
  if (theirs.ifc_buf) user_write((long)theirs.ifc_buf, ours.ifc_buf, ours.ifc_len);
  user_write_int(argument, ours.ifc_len);
  return 0;
}

bool socket_knows_request(unsigned request) {
  return _IOC_TYPE(request) == SOCK_IOC_TYPE || request == SIOCOUTQ;
}

// A negative id is a group's.
static long set_owner(struct socket *socket, int id) {
  if (id == INT32_MIN) return -EINVAL;
  socket->owner = (struct f_owner_ex){id < 0 ? F_OWNER_PGRP : F_OWNER_PID, id < 0 ? -id : id};
  return 0;
}

static int owner_id(const struct socket *socket) {
  return socket->owner.type == F_OWNER_PGRP ? -socket->owner.pid : socket->owner.pid;
}

// A target that waits for the signal never looks at an empty socket.
void socket_set_asynchronous(struct socket *socket, bool is_on) {
  bail_unless_isolated(WHY_CALL, "the run sets O_ASYNC");
  socket->is_asynchronous = is_on;
  socket->is_awaited |= is_on;
}

long socket_fcntl(struct socket *socket, int command, long argument) {
  switch (network_is_isolated ? command : -1) {
    case F_SETOWN: return set_owner(socket, (int)argument);
    case F_GETOWN:
      // A group's id would look like an error, or like one of our verdicts.
      if (owner_id(socket) >= 0) return owner_id(socket);
      break;
    case F_GETOWN_EX: user_write(argument, &socket->owner, sizeof socket->owner); return 0;
  }
  bail(WHY_CALL, "fcntl command %d is not emulated", command);
}

long socket_ioctl(struct socket *socket, unsigned request, long argument) {
  if (answer_bytes(request)) return ask_about_interface(socket->family, request, argument);
  if (request == SIOCGIFCONF) return list_interfaces(socket->family, argument);
  // Data arrives at once and none is urgent, so TCP has nothing unsent and no mark.
  if (request == SIOCOUTQ) bail_unless_isolated(WHY_CALL, "the run asks what is unacknowledged");
  if (request == SIOCOUTQ || (socket->protocol == &tcp_protocol && socket->peer &&
                              (request == SIOCATMARK || request == SIOCOUTQNSD))) {
    user_write_int(argument, 0);
    return 0;
  }
  bail_unless_isolated(WHY_CALL, "ioctl %x is not emulated", request);
  if (request == FIOSETOWN || request == SIOCSPGRP)
    return set_owner(socket, user_read_int(argument));
  if (request != FIOGETOWN && request != SIOCGPGRP) return -EPERM;
  user_write_int(argument, owner_id(socket));
  return 0;
}
