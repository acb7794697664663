#include "net/probe.h"

#include <sys/ioctl.h>

#include "base/bytes.h"
#include "core/words.h"
#include "net/peer.h"

enum {
  KINDS = 9,
  REMEMBERED_OPTIONS = 64,
  NO_VALUE = -1,
  REMEMBERED_ADDRESSES = 8,
  COST_STEP_BYTES = 64,  // The kernel rounds its buffers up to cache lines.
  LARGEST_MEASURED_BYTES = 128 << 10,
};

static struct {
  int family, type;
  struct socket_options options;
} kinds[KINDS];

// Servers set the same few options on every connection.
static struct option_answer {
  struct option_question {
    int family, type, level, name, wanted, bytes;
  } question;
  int value, error;
} option_answers[REMEMBERED_OPTIONS];
static size_t option_count;

static struct free_address {
  int type;
  bool may_reuse;
  struct address address;
} free_addresses[REMEMBERED_ADDRESSES];
static size_t free_count;

long probe_open(int family, int type) {
  long fd = kernel(SYS_socket, family, type | SOCK_CLOEXEC, 0);
  if (fd == -EAFNOSUPPORT) fail(EAFNOSUPPORT);
  if (fd < 0) bail(WHY_SYSTEM, "cannot create a socket (errno %ld)", -fd);
  return fd;
}

static int real_option(long fd, int level, int name) {
  int value = 0;
  socklen_t length = sizeof value;
  kernel(SYS_getsockopt, fd, level, name, &value, &length);
  return value;
}

const struct socket_options *probe_default_options(int family, int type) {
  size_t i = 0;
  for (; kinds[i].family; i++)
    if (kinds[i].family == family && kinds[i].type == type) return &kinds[i].options;
  long fd = probe_open(family, type);
  struct socket_options *options = &kinds[i].options;
  options->send_buffer = real_option(fd, SOL_SOCKET, SO_SNDBUF);
  options->receive_buffer = real_option(fd, SOL_SOCKET, SO_RCVBUF);
  options->flags[FLAG_V6_ONLY] = real_option(fd, IPPROTO_IPV6, IPV6_V6ONLY);
  kernel(SYS_close, fd);
  kinds[i].family = family;
  kinds[i].type = type;
  return options;
}

static const struct option_answer *answer_to(struct option_question question) {
  for (size_t i = 0; i < min_size(option_count, REMEMBERED_OPTIONS); i++)
    if (words_equal(&option_answers[i].question, &question, sizeof question))
      return &option_answers[i];
  long fd = probe_open(question.family, question.type), result = 0;
  struct option_answer *answer = &option_answers[option_count++ % REMEMBERED_OPTIONS];
  *answer = (struct option_answer){.question = question};
  if (question.bytes != NO_VALUE)
    result =
        kernel(SYS_setsockopt, fd, question.level, question.name, &question.wanted, question.bytes);
  socklen_t length = sizeof answer->value;
  if (!result)
    result = kernel(SYS_getsockopt, fd, question.level, question.name, &answer->value, &length);
  answer->error = (int)-result;
  kernel(SYS_close, fd);
  return answer;
}

static int ask(const struct socket *socket, int level, int name, int wanted, int bytes) {
  const struct option_answer *answer =
      answer_to((struct option_question){socket->family, socket->type, level, name, wanted, bytes});
  if (answer->error) fail(answer->error);
  return answer->value;
}

int probe_get_option(const struct socket *socket, int level, int name) {
  return ask(socket, level, name, 0, NO_VALUE);
}

int probe_set_option(const struct socket *socket, int level, int name, int wanted, size_t bytes) {
  return ask(socket, level, name, wanted, (int)bytes);
}

size_t probe_get_value(const struct socket *socket, int level, int name, void *value, size_t room) {
  long fd = probe_open(socket->family, socket->type);
  socklen_t length = room;
  long result = kernel(SYS_getsockopt, fd, level, name, value, &length);
  kernel(SYS_close, fd);
  if (result) fail((int)-result);
  return min_size(length, room);
}

static int measure_cost(int type, size_t bytes) {
  void *data = run_allocate(bytes);
  int ends[2] = {-1, -1}, cost = 0;
  if (kernel(SYS_socketpair, AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends))
    bail(WHY_QUOTA, "no descriptor is left for the VFS");
  if (kernel(SYS_sendto, ends[0], data, bytes) == (long)bytes)
    kernel(SYS_ioctl, ends[0], TIOCOUTQ, &cost);
  kernel(SYS_close, ends[0]);
  kernel(SYS_close, ends[1]);
  run_free(data, bytes);
  if (!cost) bail(WHY_SYSTEM, "the kernel does not say what a message of %zu bytes costs", bytes);
  return cost;
}

size_t probe_message_cost(int type, size_t bytes) {
  static int costs[2][LARGEST_MEASURED_BYTES / COST_STEP_BYTES + 1];
  if (bytes > LARGEST_MEASURED_BYTES) return measure_cost(type, bytes);
  bytes = round_up(bytes, COST_STEP_BYTES);
  int *cost = &costs[type == SOCK_STREAM][bytes / COST_STEP_BYTES];
  if (!*cost) *cost = measure_cost(type, bytes);
  return *cost;
}

void probe_address(const struct socket *socket, const struct address *address) {
  if (network_is_isolated) return;
  int may_reuse = socket->options.flags[FLAG_REUSE_ADDRESS];
  for (size_t i = 0; i < min_size(free_count, REMEMBERED_ADDRESSES); i++) {
    const struct free_address *known = &free_addresses[i];
    if (known->type == socket->type && known->may_reuse == may_reuse &&
        known->address.length == address->length &&
        words_equal(&known->address.storage, &address->storage, address->length))
      return;
  }
  long fd = probe_open(socket->family, socket->type);
  int is_v6_only = socket->options.flags[FLAG_V6_ONLY];
  kernel(SYS_setsockopt, fd, IPPROTO_IPV6, IPV6_V6ONLY, &is_v6_only, sizeof is_v6_only);
  // Shared like that, a real UDP port would take datagrams away from its owner.
  if (may_reuse && socket->type == SOCK_STREAM)
    kernel(SYS_setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, &may_reuse, sizeof may_reuse);
  long result = kernel(SYS_bind, fd, &address->storage, address->length);
  kernel(SYS_close, fd);
  if (result)
    bail(WHY_NETWORK, "the kernel refuses an address that the run binds (errno %ld)", -result);
  free_addresses[free_count++ % REMEMBERED_ADDRESSES] =
      (struct free_address){socket->type, may_reuse, *address};
}

void probe_forget_addresses(void) {
  free_count = 0;
  socket_forget_interfaces();
}
