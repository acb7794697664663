#include "rewind/worker/handoff.h"

#include <linux/futex.h>
#include <signal.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/os.h"
#include "rewind/worker/private_fds.h"

static struct link *shared;
static uint32_t order;
static int sentinel_pid, request_fd, answer_fd;

enum task handoff_await_order(void) {
  while (shared->order != order + 1)
    raw_syscall(SYS_futex, &shared->order, FUTEX_WAIT, order, NULL);
  order++;
  sentinel_pid = shared->sentinel_pid;
  return shared->task;
}

void handoff_begin(struct link *link) {
  shared = link;
  handoff_await_order();
}

const char *handoff_take_pipes(void) {
  request_fd = private_fds_copy(ENGINE_REQUEST_FD);
  answer_fd = private_fds_copy(ENGINE_ANSWER_FD);
  return request_fd < 0 || answer_fd < 0 ? "the descriptor limit is too low" : NULL;
}

void handoff_report(enum outcome outcome, int status, bool is_spent) {
  shared->outcome = outcome;
  shared->status = status;
  shared->is_spent = is_spent;
  shared->reported = order;
  raw_syscall(SYS_kill, campaign.server_pid, SIGCHLD);
}

void handoff_refuse(const char *reason) {
  text_format(shared->refusal, sizeof shared->refusal, "%s", reason);
  handoff_report(OUTCOME_REFUSED, 0, true);
  os_exit(1);
}

void handoff_name_changed_file(const char *path) {
  text_format(shared->changed_file, sizeof shared->changed_file, "%s", path ? path : "");
}

void handoff_leave_gate(void) { shared->has_left_gate = true; }

bool handoff_is_recalled(void) { return shared->recall; }

// With the next pid word already in the pipe, the engine does not wait for it: a run costs one
// write, one read and two context switches. The kernel stores the request straight into the link,
// so that the server knows whether it was read, whenever this process dies.
bool handoff_answer(int status) {
  const int words[] = {status, sentinel_pid};
  atomic_store_explicit(&shared->request, LINK_NO_REQUEST, memory_order_relaxed);
  if (!os_write(answer_fd, words, sizeof words) ||
      os_read(request_fd, (void *)&shared->request, sizeof shared->request) !=
          sizeof shared->request)
    os_exit(1);
  return shared->request == 0;
}
