#include "rezzan/world.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/interpose.h"
#include "rezzan/memory.h"

enum { MAX_THREADS = 1 << 15, HELPER_STACK_BYTES = 256 << 10 };

struct helper {
  _Alignas(16) char stack[HELPER_STACK_BYTES];
  long process, caller;
  world_inspector *inspect;
  void *context;
  bool has_failed, is_done;
  size_t count;
  struct stopped_thread threads[MAX_THREADS];
};

static bool has_ended(long process, long id) {
  char path[64], text[128] = "";
  text_format(path, sizeof path, "/proc/%ld/task/%ld/stat", process, id);
  long descriptor = raw_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return true;
  long length = raw_syscall(SYS_read, descriptor, text, sizeof text - 1);
  raw_syscall(SYS_close, descriptor);
  // The state follows the name, which is in brackets and may hold anything.
  while (length > 0 && text[length] != ')') length--;
  return length <= 0 || text[length + 2] == 'Z' || text[length + 2] == 'X';
}

static void stop(struct helper *helper, long id) {
  if (helper->count == MAX_THREADS || raw_syscall(SYS_ptrace, PTRACE_SEIZE, id, 0, 0) != 0) {
    helper->has_failed |= !has_ended(helper->process, id);
    return;
  }
  raw_syscall(SYS_ptrace, PTRACE_INTERRUPT, id, 0, 0);
  int status = 0;
  if (raw_syscall(SYS_wait4, id, &status, __WALL, NULL) != id || !WIFSTOPPED(status)) return;
  struct stopped_thread *stopped = &helper->threads[helper->count];
  stopped->id = id;
  // A signal that came first must be passed on.
  stopped->signal = status >> 16 ? 0 : WSTOPSIG(status);
  struct iovec vectors = {stopped->vectors, sizeof stopped->vectors};
  raw_syscall(SYS_ptrace, PTRACE_GETREGSET, id, NT_X86_XSTATE, &vectors);
  helper->count += raw_syscall(SYS_ptrace, PTRACE_GETREGS, id, 0, &stopped->registers) == 0;
}

static bool is_stopped(const struct helper *helper, long id) {
  for (size_t i = 0; i < helper->count; i++)
    if (helper->threads[i].id == id) return true;
  return id == helper->caller;
}

static void stop_listed(struct helper *helper) {
  _Alignas(struct dirent64) char text[4096];
  text_format(text, sizeof text, "/proc/%ld/task", helper->process);
  long folder = raw_syscall(SYS_open, text, O_RDONLY | O_DIRECTORY | O_CLOEXEC), length;
  helper->has_failed |= folder < 0;
  while ((length = raw_syscall(SYS_getdents64, folder, text, sizeof text)) > 0)
    for (long at = 0; at < length; at += ((struct dirent64 *)(text + at))->d_reclen) {
      const char *name = ((struct dirent64 *)(text + at))->d_name;
      long id = text_parse(&name, 10);
      if (id && !is_stopped(helper, id)) stop(helper, id);
    }
  raw_syscall(SYS_close, folder);
}

// A thread that still runs can start another, so the list is read until it holds nothing new.
static int run_helper(void *argument) {
  struct helper *helper = argument;
  size_t before;
  do {
    before = helper->count;
    stop_listed(helper);
  } while (helper->count > before && !helper->has_failed);
  if (!helper->has_failed) helper->inspect(helper->threads, helper->count, helper->context);
  helper->is_done = !helper->has_failed;
  for (size_t i = 0; i < helper->count; i++)
    raw_syscall(SYS_ptrace, PTRACE_DETACH, helper->threads[i].id, 0, helper->threads[i].signal);
  return 0;
}

// The helper uses the caller's thread-local variables, so the caller waits as after vfork. It sends
// no SIGCHLD, and runs none of the program's handlers.
bool world_inspect(world_inspector *inspect, void *context) {
  struct helper *helper = (struct helper *)memory_map(sizeof *helper);
  if (!helper) return false;
  helper->process = raw_syscall(SYS_getpid);
  helper->caller = raw_syscall(SYS_gettid);
  helper->inspect = inspect;
  helper->context = context;
  uint64_t all_signals = UINT64_MAX, old_mask;
  int saved_errno = errno;
  long was_dumpable = raw_syscall(SYS_prctl, PR_GET_DUMPABLE);
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_mask, sizeof old_mask);
  if (!was_dumpable) raw_syscall(SYS_prctl, PR_SET_DUMPABLE, 1);
  // Under Yama, this lets our descendants trace us.
  raw_syscall(SYS_prctl, PR_SET_PTRACER, helper->process);
  int id = REAL(clone)(run_helper, helper->stack + sizeof helper->stack,
                       CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, helper);
  if (id > 0) raw_syscall(SYS_wait4, id, NULL, __WALL, NULL);
  if (!was_dumpable) raw_syscall(SYS_prctl, PR_SET_DUMPABLE, 0);
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old_mask, NULL, sizeof old_mask);
  errno = saved_errno;
  bool is_done = helper->is_done;
  memory_unmap((uintptr_t)helper, sizeof *helper);
  return is_done;
}
