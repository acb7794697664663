#include "rewind/origin/origin.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/syscall.h"
#include "rewind/gate/patches.h"
#include "rewind/origin/plain.h"
#include "rewind/os/os.h"
#include "rewind/run/run.h"
#include "rewind/worker/worker.h"

static struct control *control;
static struct control_server *server;
static uint64_t target_mask;
static int pids[LINK_ROLES];

static void note_end(enum link_role role, int status) {
  struct link_slot *slot = &server->launch.slots[role];
  pids[role] = 0;
  slot->status = status;
  slot->ended = slot->started;
  os_ring(&server->links[role].bell);
}

static void end_process(int pid) {
  raw_syscall(SYS_kill, pid, SIGKILL);
  while (raw_syscall(SYS_wait4, pid, NULL, 0) == -EINTR) continue;
}

// Keepers are our children too. A plain run that stops has ended an iteration of its harness.
static void reap(void) {
  int status = 0;
  for (long pid; (pid = raw_syscall(SYS_wait4, -1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
    if (WIFSTOPPED(status) && pid != pids[ROLE_PLAIN]) continue;
    if (WIFSTOPPED(status)) end_process((int)pid);
    for (enum link_role role = 0; role < LINK_ROLES; role++)
      if (pids[role] == pid) note_end(role, status);
  }
}

static void empty_slot(enum link_role role) {
  if (!pids[role]) return;
  end_process(pids[role]);
  note_end(role, SIGKILL);
}

// Not libc's fork, whose handlers belong to the stock server's. Returns 0 on failure, and -1 in
// the child that is to be a plain run.
static int start_process(enum link_role role) {
  int origin = (int)raw_syscall(SYS_getpid);
  patches_apply();
  long pid = raw_syscall(SYS_clone, SIGCHLD);
  if (pid != 0) return pid > 0 ? (int)pid : 0;
  os_die_with(origin);
  os_change_mask(SIG_SETMASK, target_mask);
  if (role != ROLE_PLAIN) worker_live(control, server, role);
  plain_prepare(&server->launch);
  return -1;
}

// Returns false in a plain run.
static bool follow_slot(enum link_role role) {
  struct link_slot *slot = &server->launch.slots[role];
  uint32_t wanted = slot->wanted;
  if (wanted == slot->started) return true;
  empty_slot(role);
  int pid = slot->start == START_NONE ? 0 : start_process(role);
  if (pid < 0) return false;
  slot->pid = pids[role] = pid;
  slot->started = wanted;
  if (!pids[role]) note_end(role, 0);
  os_ring(&server->links[role].bell);
  return true;
}

void origin_live(struct control *given_control, struct control_server *given_server,
                 uint64_t mask) {
  control = given_control;
  server = given_server;
  run.seen = &server->observations;
  target_mask = mask;
  os_die_with(control->setup.engine_pid);
  // What a plain fork sends to its process group must not reach a worker.
  raw_syscall(SYS_setpgid, 0, 0);
  raw_syscall(SYS_close, ENGINE_REQUEST_FD);
  raw_syscall(SYS_close, ENGINE_ANSWER_FD);
  for (;;) {
    uint64_t signals = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(LINK_ORIGIN_SIGNAL);
    reap();
    for (enum link_role role = 0; role < LINK_ROLES; role++)
      if (!follow_slot(role)) return;
    raw_syscall(SYS_rt_sigtimedwait, &signals, NULL, NULL, sizeof signals);
  }
}
