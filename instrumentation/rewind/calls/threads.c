#include "rewind/calls/threads.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <linux/rseq.h>
#include <linux/sched.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/arguments.h"
#include "rewind/calls/fork.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/process.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/scheduler/scheduler.h"
#include "rewind/signals/timers.h"
#include "rewind/threads/futex.h"

#define SHARED_BY_THREADS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define OPTIONS_OF_THREADS                                                   \
  (CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | \
   CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_IO)

enum { RSEQ_ALIGNMENT = 32 };

// For clone, `stack` is the top and `stack_size` 0.
static long read_clone_arguments(struct clone_args *arguments, const struct call *call) {
  const long *arg = call->arg;
  if (call->number == SYS_clone) {
    *arguments = (struct clone_args){.flags = (uint32_t)arg[0] & ~CSIGNAL,
                                     .stack = arg[1],
                                     .parent_tid = arg[2],
                                     .child_tid = arg[3],
                                     .tls = arg[4]};
    return 0;
  }
  *arguments = (struct clone_args){0};
  if ((size_t)arg[1] < CLONE_ARGS_SIZE_VER0) return -EINVAL;
  return argument_read(arguments, arg[0], min_size(arg[1], sizeof *arguments));
}

static void set_up_thread(struct thread *thread, const struct clone_args *arguments) {
  uint64_t flags = arguments->flags;
  thread->frame.rax = 0;
  if (arguments->stack) thread->frame.rsp = (long)(arguments->stack + arguments->stack_size);
  if (flags & CLONE_SETTLS) thread->fs_base = arguments->tls;
  if (flags & CLONE_CHILD_CLEARTID) thread->clear_id_address = arguments->child_tid;
  if (flags & CLONE_CHILD_SETTID)
    result_write((long)arguments->child_tid, &thread->id, sizeof(int));
  if (flags & CLONE_PARENT_SETTID)
    result_write((long)arguments->parent_tid, &thread->id, sizeof(int));
}

long threads_clone(const struct call *call) {
  struct clone_args arguments;
  long error = read_clone_arguments(&arguments, call);
  if (error) return error;
  if (!(arguments.flags & CLONE_THREAD)) return fork_follow(call);
  if ((arguments.flags & ~OPTIONS_OF_THREADS) != SHARED_BY_THREADS || arguments.exit_signal ||
      arguments.set_tid_size)
    return run_bail(WHY_THREAD, "starts a thread with flags %lx", (long)arguments.flags);
  if (!run.uses_vfs) return run_bail(WHY_THREAD, "starts a thread, and the VFS is off");
  if (timers_follow_one_thread())
    return run_bail(WHY_THREAD, "times the processor use of one thread");
  if (process_is_at_limit(RLIMIT_NPROC, threads.count))
    return run_bail(WHY_SETTING, "reaches RLIMIT_NPROC");
  if (threads.count == MOST_THREADS)
    return run_bail(WHY_QUOTA, "has more than %d threads at once", MOST_THREADS);
  struct thread *thread = thread_create();
  if (!thread) return run_bail(WHY_MEMORY_LIMIT, "leaves no room for the record of a thread");
  set_up_thread(thread, &arguments);
  return thread->id;
}

long threads_exit(const struct call *call) {
  if (threads.count == 1) return run_has_snapshot() ? process_exit(call) : CALL_NEEDS_INPUT;
  futex_release_all();
  scheduler_end_thread(threads.current);
  return CALL_NO_RETURN;
}

void threads_pass_fork(void) {
  struct thread *thread = threads.current;
  while (threads.count > 1)
    scheduler_end_thread(threads.first == thread ? thread->next : threads.first);
  timers_drop_all();
  signals_drop_all(thread);
  signals_drop_all(NULL);
  thread->id = run.pid;
  thread->clear_id_address = thread->robust_list = 0;
  long flags = target_frame.rax == SYS_clone ? target_frame.rdi : 0;
  if (flags & CLONE_CHILD_SETTID) result_write(target_frame.r10, &run.pid, sizeof run.pid);
  if (flags & CLONE_CHILD_CLEARTID) thread->clear_id_address = target_frame.r10;
}

long threads_gettid(const struct call *call) {
  int id = threads.current->id;
  return id == run.pid ? identity_get_pid(call) : id;
}

long threads_set_tid_address(const struct call *call) {
  threads.current->clear_id_address = call->arg[0];
  return threads_gettid(call);
}

long threads_get_tid_address(const struct call *call) {
  return result_write(call->arg[1], &threads.current->clear_id_address, sizeof(uintptr_t));
}

long threads_set_robust_list(const struct call *call) {
  if (call->arg[1] != sizeof(struct robust_list_head)) return -EINVAL;
  threads.current->robust_list = call->arg[0];
  return 0;
}

long threads_get_robust_list(const struct call *call) {
  const struct thread *thread = thread_find((int)call->arg[0]);
  const size_t bytes = sizeof(struct robust_list_head);
  if (!thread) return call_pass(call);
  if (result_write(call->arg[2], &bytes, sizeof bytes)) return -EFAULT;
  return result_write(call->arg[1], &thread->robust_list, sizeof thread->robust_list);
}

static long show_processor(uintptr_t rseq_area) {
  uint32_t numbers[2] = {0};  // cpu_id_start and cpu_id.
  raw_syscall(SYS_getcpu, &numbers[0]);
  numbers[1] = numbers[0];
  return result_write((long)rseq_area, numbers, sizeof numbers);
}

// glibc registers an area for each new thread, and aborts if that fails. The main thread's is real.
long threads_rseq(const struct call *call) {
  struct thread *thread = threads.current;
  if (thread->id == run.pid || thread->rseq_area || call->arg[2] || call->arg[0] % RSEQ_ALIGNMENT ||
      show_processor(call->arg[0]))
    return run_bail(WHY_THREAD, "registers a restartable sequence of its own");
  thread->rseq_area = call->arg[0];
  return 0;
}

// All threads are on one processor, where every switch is a barrier.
long threads_membarrier(const struct call *call) {
  int command = (int)call->arg[0];
  if (command == MEMBARRIER_CMD_QUERY || call->arg[1]) return call_pass(call);
  switch (command) {
    case MEMBARRIER_CMD_GLOBAL: return 0;
    case MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED: threads.has_barriers = true; return 0;
    case MEMBARRIER_CMD_PRIVATE_EXPEDITED: return threads.has_barriers ? 0 : -EPERM;
    default: return run_bail(WHY_THREAD, "uses membarrier command %d", command);
  }
}

long threads_sched_getaffinity(const struct call *call) {
  const struct thread *thread = thread_find((int)call->arg[0]);
  long bytes = identity_pass(call);
  if (bytes > 0 && thread && thread->settings.has_affinity)
    result_write(call->arg[2], &thread->settings.affinity, min_size(bytes, sizeof(cpu_set_t)));
  return bytes;
}

static void note_real_affinity(struct thread *thread) {
  cpu_set_t *affinity = &thread->settings.affinity;
  bytes_fill(affinity, 0, sizeof *affinity);
  thread->settings.has_affinity =
      raw_syscall(SYS_sched_getaffinity, 0, sizeof *affinity, affinity) > 0;
}

// The worker really moves, so that the kernel judges the set.
long threads_sched_setaffinity(const struct call *call) {
  struct thread *target = thread_find((int)call->arg[0]);
  if (!target && thread_id_is_virtual((int)call->arg[0])) return -ESRCH;
  FOR_EACH_THREAD(thread) if (!thread->settings.has_affinity) note_real_affinity(thread);
  long result = process_set_affinity(call);
  if (result != 0 || !target) return result;
  note_real_affinity(target);
  if (target->rseq_area) show_processor(target->rseq_area);
  thread_follow_affinity(target, threads.current);
  return 0;
}

// /proc/self/comm is the kernel's, and shows the main thread's name.
static void rename_thread(struct thread *thread, const char *name, size_t length) {
  bytes_fill(thread->settings.name, 0, THREAD_NAME_BYTES);
  bytes_copy(thread->settings.name, name, min_size(length, THREAD_NAME_BYTES - 1));
  if (thread->id == run.pid) process_set_name(thread->settings.name);
}

long threads_set_name(const struct call *call) {
  char name[THREAD_NAME_BYTES] = "";
  size_t readable = sizeof name - 1 - host_copy(name, (const void *)call->arg[1], sizeof name - 1);
  size_t length = string_length(name);
  if (length == readable && length < sizeof name - 1) return -EFAULT;
  rename_thread(threads.current, name, length);
  return 0;
}

long threads_get_name(const struct call *call) {
  return result_write(call->arg[1], threads.current->settings.name, THREAD_NAME_BYTES);
}

const char *host_thread_name(int id) {
  const struct thread *thread = id ? thread_find(id) : NULL;
  return thread ? thread->settings.name : NULL;
}

void host_rename_thread(int id, const char *name, size_t length) {
  rename_thread(thread_find(id), name, length);
}

int host_next_thread(int id) {
  const struct thread *thread = id ? thread_find(id)->next : threads.first;
  return thread ? thread->id : 0;
}
