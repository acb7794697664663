#include "rewind/origin/origin.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/syscall.h"
#include "rewind/gate/patches.h"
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

// Keepers are our children too.
static void reap(void) {
  int status = 0;
  for (long pid; (pid = raw_syscall(SYS_wait4, -1, &status, WNOHANG | __WALL)) > 0;)
    for (enum link_role role = 0; role < LINK_ROLES; role++)
      if (pids[role] == pid) note_end(role, status);
}

static void empty_slot(enum link_role role) {
  if (!pids[role]) return;
  raw_syscall(SYS_kill, pids[role], SIGKILL);
  while (raw_syscall(SYS_wait4, pids[role], NULL, 0) == -EINTR) continue;
  note_end(role, SIGKILL);
}

// Not libc's fork, whose handlers belong to the stock server's. Returns 0 on failure.
static int start_worker(enum link_role role) {
  int origin = (int)raw_syscall(SYS_getpid);
  patches_apply();
  long pid = raw_syscall(SYS_clone, SIGCHLD);
  if (pid != 0) return pid > 0 ? (int)pid : 0;
  os_die_with(origin);
  os_change_mask(SIG_SETMASK, target_mask);
  worker_live(control, server, role);
}

static void follow_slot(enum link_role role) {
  struct link_slot *slot = &server->launch.slots[role];
  uint32_t wanted = slot->wanted;
  if (wanted == slot->started) return;
  empty_slot(role);
  slot->pid = pids[role] = slot->start == START_NONE ? 0 : start_worker(role);
  slot->started = wanted;
  if (!pids[role]) note_end(role, 0);
  os_ring(&server->links[role].bell);
}

void origin_live(struct control *given_control, struct control_server *given_server, uint64_t mask) {
  control = given_control;
  server = given_server;
  run.seen = &server->observations;
  target_mask = mask;
  os_die_with(control->setup.engine_pid);
  // What a plain fork sends to its process group must not reach a worker.
  raw_syscall(SYS_setsid);
  raw_syscall(SYS_close, ENGINE_REQUEST_FD);
  raw_syscall(SYS_close, ENGINE_ANSWER_FD);
  for (;;) {
    uint64_t signals = SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(LINK_ORIGIN_SIGNAL);
    reap();
    for (enum link_role role = 0; role < LINK_ROLES; role++) follow_slot(role);
    raw_syscall(SYS_rt_sigtimedwait, &signals, NULL, NULL, sizeof signals);
  }
}
