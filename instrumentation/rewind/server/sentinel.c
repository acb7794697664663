#include "rewind/server/sentinel.h"

#include <sched.h>
#include <signal.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/campaign.h"
#include "rewind/os.h"
#include "rewind/server/children.h"

static struct child sentinel;
static bool is_condemned;

// AFL_KILL_SIGNAL may name any signal, and none must reach a handler of the target's.
static noreturn void idle(void) {
  os_die_with(campaign.server_pid);
  for (;;) {
    uint64_t all = UINT64_MAX;
    if (raw_syscall(SYS_rt_sigtimedwait, &all, NULL, NULL, sizeof all) > 0) os_exit(0);
  }
}

// Shares the server's memory, so it costs no page tables and holds on to no pages.
static long start_process(void) {
  static _Alignas(16) char stack[1024];
  long result = SYS_clone;
  __asm__ volatile(
      "syscall\n"
      "test %%eax, %%eax\n"
      "jnz 1f\n"
      "call *%[idle]\n"
      "1:"
      : "+a"(result)
      : "D"(CLONE_VM | CLONE_FILES | CLONE_FS | SIGCHLD),
        "S"(stack + sizeof stack), [idle] "b"(idle)
      : "rcx", "r11", "memory");
  return result;
}

bool sentinel_prepare(void) {
  if (is_condemned) child_kill(&sentinel);
  is_condemned = false;
  if (sentinel.pid) return true;
  uint64_t mask = os_change_mask(SIG_SETMASK, UINT64_MAX);
  long pid = start_process();
  os_change_mask(SIG_SETMASK, mask);
  sentinel.pid = pid > 0 ? (int)pid : 0;
  children_remember(&sentinel);
  return pid > 0;
}

int sentinel_pid(void) { return sentinel.pid; }

bool sentinel_is_alive(void) {
  if (!is_condemned && child_state(&sentinel) != CHILD_RUNNING) is_condemned = true;
  return !is_condemned;
}

void sentinel_condemn(void) { is_condemned = true; }
