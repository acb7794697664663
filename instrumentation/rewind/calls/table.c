#include "rewind/calls/table.h"

#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <sys/wait.h>

#include "base/syscall.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/process.h"
#include "rewind/calls/signals.h"
#include "rewind/calls/timers.h"
#include "rewind/calls/usage.h"
#include "rewind/memory/heap.h"
#include "rewind/modules.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/observe.h"
#include "rewind/worker/worker.h"

// With one thread, both exit calls end the process.
static long end_run(const struct call *call) {
  observe_call(call->number, CONTROL_EMULATED);
  worker_finish(W_EXITCODE((int)call->arg[0] & 0xff, 0));
}

static long wait_directly(const struct call *call) {
  (void)call;
  return CALL_DIRECT;
}

// One-time initializers wake their waiters, of which a single thread has none.
static long use_futex(const struct call *call) {
  if ((int)call->arg[1] == FUTEX_WAKE_PRIVATE && call->arg[0] % sizeof(int) == 0) return 0;
  return worker_has_snapshot() ? CALL_DIRECT : CALL_NEEDS_INPUT;
}

// glibc's first malloc draws a key that only guards against double frees. A fork server whose
// program has allocated shares that key between runs too.
static long get_random(const struct call *call) {
  struct range libc = modules_range_at((uintptr_t)gnu_get_libc_version);
  bool is_allocator_key = call->arg[1] == sizeof(uintptr_t) && range_has(libc, call->arg[0]);
  return worker_has_snapshot() || is_allocator_key ? gate_pass(call) : CALL_NEEDS_INPUT;
}

// ALWAYS rules also apply to start-up, before the snapshot.
#define ALWAYS(name, handler, class) [SYS_##name] = {handler, CONTROL_##class, false, NULL}
#define IN_RUN(name, handler, class) [SYS_##name] = {handler, CONTROL_##class, true, NULL}
#define CONSTANT(name) ALWAYS(name, gate_pass, PASSED)
#define VARYING(name) IN_RUN(name, gate_pass, PASSED)
#define WAITS(name) IN_RUN(name, wait_directly, PASSED)
#define BAILS(name, reason) [SYS_##name] = {NULL, CONTROL_BAILED, true, reason}

static const struct call_rule rules[CONTROL_SYSCALLS] = {
    IN_RUN(exit, end_run, EMULATED),
    IN_RUN(exit_group, end_run, EMULATED),

    ALWAYS(brk, heap_brk, UNDONE),
    ALWAYS(mmap, memory_mmap, UNDONE),
    ALWAYS(munmap, memory_munmap, UNDONE),
    ALWAYS(mremap, memory_mremap, UNDONE),
    ALWAYS(mprotect, memory_mprotect, UNDONE),
    ALWAYS(madvise, memory_madvise, UNDONE),
    ALWAYS(msync, memory_inspect, PASSED),
    IN_RUN(mincore, memory_inspect, PASSED),
    IN_RUN(mlock, process_lock_memory, UNDONE),
    IN_RUN(mlock2, process_lock_memory, UNDONE),
    IN_RUN(mlockall, process_lock_all_memory, UNDONE),
    VARYING(munlock),
    VARYING(munlockall),

    ALWAYS(rt_sigaction, signals_action, UNDONE),
    ALWAYS(rt_sigprocmask, signals_mask, UNDONE),
    ALWAYS(sigaltstack, signals_alternate_stack, UNDONE),
    IN_RUN(rt_sigreturn, signals_return, PASSED),
    IN_RUN(kill, signals_send, UNDONE),
    IN_RUN(tkill, signals_send, UNDONE),
    IN_RUN(tgkill, signals_send, UNDONE),
    IN_RUN(rt_sigqueueinfo, signals_send, UNDONE),
    IN_RUN(rt_tgsigqueueinfo, signals_send, UNDONE),
    VARYING(rt_sigpending),
    WAITS(rt_sigtimedwait),
    WAITS(rt_sigsuspend),
    WAITS(pause),

    IN_RUN(alarm, timers_set_interval, UNDONE),
    IN_RUN(setitimer, timers_set_interval, UNDONE),
    VARYING(getitimer),
    IN_RUN(timer_create, timers_create, UNDONE),
    IN_RUN(timer_settime, timers_use, UNDONE),
    IN_RUN(timer_gettime, timers_use, PASSED),
    IN_RUN(timer_getoverrun, timers_use, PASSED),
    IN_RUN(timer_delete, timers_use, UNDONE),

    IN_RUN(clock_gettime, usage_clock_gettime, PASSED),
    // Unlike the clocks, this is read to measure and not to seed, and runs count on from it.
    ALWAYS(getrusage, usage_getrusage, PASSED),
    IN_RUN(times, usage_times, PASSED),
    CONSTANT(clock_getres),
    VARYING(gettimeofday),
    VARYING(time),
    WAITS(nanosleep),
    WAITS(clock_nanosleep),
    ALWAYS(futex, use_futex, PASSED),

    ALWAYS(getrlimit, process_limit, EMULATED),
    ALWAYS(setrlimit, process_limit, UNDONE),
    ALWAYS(prlimit64, process_limit, UNDONE),
    IN_RUN(prctl, process_control, UNDONE),
    IN_RUN(sched_setaffinity, process_set_affinity, UNDONE),
    ALWAYS(personality, process_query, PASSED),
    ALWAYS(arch_prctl, process_query, PASSED),
    IN_RUN(process_vm_readv, process_query, PASSED),

    ALWAYS(getpgrp, identity_get_leader, EMULATED),
    ALWAYS(getpgid, identity_get_leader, EMULATED),
    ALWAYS(getsid, identity_get_leader, EMULATED),
    IN_RUN(setsid, identity_setsid, EMULATED),
    IN_RUN(setpgid, identity_setpgid, EMULATED),
    ALWAYS(getpriority, identity_priority, EMULATED),
    IN_RUN(setpriority, identity_priority, EMULATED),
    ALWAYS(setuid, identity_set_ids, PASSED),
    ALWAYS(setreuid, identity_set_ids, PASSED),
    ALWAYS(setresuid, identity_set_ids, PASSED),
    ALWAYS(setgid, identity_set_ids, PASSED),
    ALWAYS(setregid, identity_set_ids, PASSED),
    ALWAYS(setresgid, identity_set_ids, PASSED),

    CONSTANT(getpid),
    CONSTANT(gettid),
    CONSTANT(getppid),
    CONSTANT(getuid),
    CONSTANT(geteuid),
    CONSTANT(getresuid),
    CONSTANT(getgid),
    CONSTANT(getegid),
    CONSTANT(getresgid),
    CONSTANT(getgroups),
    CONSTANT(capget),
    CONSTANT(uname),
    CONSTANT(ioprio_get),
    CONSTANT(get_robust_list),
    CONSTANT(get_mempolicy),
    CONSTANT(sched_getaffinity),
    CONSTANT(sched_getattr),
    CONSTANT(sched_getparam),
    CONSTANT(sched_getscheduler),
    CONSTANT(sched_get_priority_min),
    CONSTANT(sched_get_priority_max),
    CONSTANT(sched_rr_get_interval),
    CONSTANT(sched_yield),
    VARYING(getcpu),
    VARYING(sysinfo),
    ALWAYS(getrandom, get_random, PASSED),
    // A worker has no children, so these fail at once.
    VARYING(wait4),
    VARYING(waitid),

    BAILS(clone, "starts a thread or a process"),
    BAILS(clone3, "starts a thread or a process"),
    BAILS(fork, "starts a process"),
    BAILS(vfork, "starts a process"),
    BAILS(execve, "runs another program"),
    BAILS(execveat, "runs another program"),
};

const struct call_rule *call_rule(long number) {
  static const struct call_rule unlisted;
  return (unsigned long)number < COUNT_OF(rules) ? &rules[number] : &unlisted;
}
