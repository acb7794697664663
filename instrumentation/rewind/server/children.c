#include "rewind/server/children.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/signal_state.h"
#include "rewind/campaign.h"
#include "rewind/os.h"
#include "rewind/stack.h"

// The server's parent-death signal. Plain runs get none of their own, because they could read it.
enum { ENGINE_GONE = LAST_SIGNAL };

static pid_t (*fork_function)(void);
static uint64_t stock_mask;
static struct action stock_action;

// The worker, the sentinel and the stock loop's child.
static struct child *lasting[3];
static size_t lasting_count;

void children_begin(pid_t (*libc_fork)(void)) {
  fork_function = libc_fork;
  stock_mask = os_change_mask(SIG_BLOCK, SIGNAL_BIT(SIGCHLD));
  const struct action end = {(void *)campaign_end, SA_RESTORER, (void *)campaign_end, UINT64_MAX};
  raw_syscall(SYS_rt_sigaction, ENGINE_GONE, &end, &stock_action, sizeof stock_mask);
  os_change_mask(SIG_UNBLOCK, SIGNAL_BIT(ENGINE_GONE));
  raw_syscall(SYS_prctl, PR_SET_PDEATHSIG, ENGINE_GONE);
}

ON_WAY_OUT bool child_fork(struct child *child) {
  child->pid = fork_function();
  if (child->pid < 0) campaign_fail("cannot fork; memory or the process limit may be exhausted");
  if (child->pid > 0) return false;
  raw_syscall(SYS_rt_sigaction, ENGINE_GONE, &stock_action, NULL, sizeof stock_mask);
  // os_change_mask lies on another page.
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &stock_mask, NULL, sizeof stock_mask);
  return true;
}

enum child_state child_state(const struct child *child) {
  siginfo_t info = {0};
  if (!child->pid ||
      raw_syscall(SYS_waitid, P_PID, child->pid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) < 0)
    return CHILD_ENDED;
  if (!info.si_pid) return CHILD_RUNNING;
  return info.si_code == CLD_STOPPED ? CHILD_STOPPED : CHILD_ENDED;
}

int child_wait(struct child *child, bool or_stop) {
  int status = 0;
  while (raw_syscall(SYS_wait4, child->pid, &status, or_stop ? WUNTRACED : 0) == -EINTR) continue;
  if (!WIFSTOPPED(status)) child->pid = 0;
  return status;
}

int child_kill(struct child *child) {
  if (!child->pid) return 0;
  raw_syscall(SYS_kill, child->pid, SIGKILL);
  return child_wait(child, false);
}

bool children_sleep(uint64_t deadline_ns) {
  uint64_t now = os_now_ns(), signals = SIGNAL_BIT(SIGCHLD);
  if (now >= deadline_ns) return false;
  uint64_t left = deadline_ns - now;
  struct timespec timeout = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
  raw_syscall(SYS_rt_sigtimedwait, &signals, NULL, &timeout, sizeof signals);
  return true;
}

void children_remember(struct child *child) {
  for (size_t i = 0; i < lasting_count; i++)
    if (lasting[i] == child) return;
  lasting[lasting_count++] = child;
}

static bool has_lasting_child(void) {
  for (size_t i = 0; i < lasting_count; i++)
    if (lasting[i]->pid) return true;
  return false;
}

void children_reap(void) {
  if (!has_lasting_child()) return;
  for (long pid; (pid = raw_syscall(SYS_wait4, -1, NULL, WNOHANG)) > 0;)
    for (size_t i = 0; i < lasting_count; i++)
      if (lasting[i]->pid == pid) lasting[i]->pid = 0;
}
