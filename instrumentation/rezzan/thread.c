#include "rezzan/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <threads.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/access.h"
#include "rezzan/fault.h"
#include "rezzan/heap.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/seal.h"
#include "rezzan/stack.h"

#define MAX_MAIN_STACK_BYTES (1UL << 30)

enum { MAX_ORIGINS = 1 << 20 };

__thread struct thread thread;

static _Atomic uint32_t created;
static trace_id *origins;  // By number. Mapped on first use.

struct start {
  void *(*routine)(void *);
  void *argument;
  uint32_t number;
  bool may_have_own_stack;  // Which the program has supplied.
};

// libc reuses the stacks of threads, and only one that has returned has erased all of its tokens.
static _Atomic bool has_abandoned_stack;

static void note_fork(void) { has_abandoned_stack = created > 0; }

static void abandon_thread(void *signal_stack) {
  has_abandoned_stack = true;
  fault_remove_stack(signal_stack);
}

void thread_init(void) {
  pthread_atfork(NULL, NULL, note_fork);
  struct rlimit limit = {0, 0};
  raw_syscall(SYS_getrlimit, RLIMIT_STACK, &limit);
  // The program's name is the last thing on the main stack.
  uintptr_t end = round_up(getauxval(AT_EXECFN), PAGE_BYTES);
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  size_t bytes = round_down(min_size(limit.rlim_cur, MAX_MAIN_STACK_BYTES), PAGE_BYTES);
  if (end - here < bytes) thread.stack = (struct range){end - bytes, end};
  thread.is_known = true;
}

static void become_known(uint32_t number) {
  thread.number = number;
  thread.is_known = true;
  pthread_attr_t attributes;
  void *begin = NULL;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &begin, &bytes);
    pthread_attr_destroy(&attributes);
  }
  thread.stack = (struct range){(uintptr_t)begin, (uintptr_t)begin + bytes};
}

// The kernel keeps a gap below the main stack, so whatever is mapped there without one is the
// stack.
static void follow_growth(void) {
  for (size_t step = PAGE_BYTES; step >= PAGE_BYTES && step < thread.stack.begin;) {
    bool is_mapped = raw_syscall(SYS_msync, thread.stack.begin - step, step, MS_ASYNC) == 0;
    if (is_mapped) thread.stack.begin -= step;
    step = is_mapped ? step * 2 : step / 2;
  }
}

void thread_refresh(void) {
  if (!thread.is_known && !__libc_single_threaded)
    become_known(++created);
  else if (thread.number == 0)
    follow_growth();
}

trace_id thread_origin(uint32_t number) {
  return origins && number < MAX_ORIGINS ? origins[number] : 0;
}

static void keep_origin(uint32_t number, trace_id origin) {
  if (!origin || number >= MAX_ORIGINS) return;
  bool is_held = lock_enter();
  if (!origins) origins = (trace_id *)memory_map(MAX_ORIGINS * sizeof *origins);
  if (origins) origins[number] = origin;
  lock_leave(is_held);
}

// The record is never a leak, and so neither is the argument while the thread is on its way.
static struct start *prepare(void *(*routine)(void *), void *argument, trace_id origin) {
  struct start *start = heap_allocate(sizeof *start, 0, HEAP_MALLOC, 0);
  if (!start) return NULL;
  heap_ignore((uintptr_t)start);
  *start = (struct start){routine, argument, ++created, false};
  keep_origin(start->number, origin);
  return start;
}

static void *run_thread(void *argument) {
  const struct start *start = argument;
  void *(*routine)(void *) = start->routine;
  become_known(start->number);
  if (has_abandoned_stack || start->may_have_own_stack)
    stack_erase_below((uintptr_t)__builtin_frame_address(0));
  void *result, *signal_stack = fault_add_stack();
  pthread_cleanup_push(abandon_thread, signal_stack);
  void *own_argument = start->argument;
  heap_free(argument, 0);
  // A worker tries races within a few instructions of a call, so one comes after our own set-up.
  if (__rezzan_is_rewound) raw_syscall(SYS_rt_sigprocmask, 0, NULL, NULL, sizeof(uint64_t));
  result = routine(own_argument);
  pthread_cleanup_pop(false);
  fault_remove_stack(signal_stack);
  return result;
}

// What libc allocates for a thread stays with its cached stack, where no scan for leaks looks.
#define START(call, start)           \
  ({                                 \
    thread.leaks_disabled++;         \
    int error_ = call;               \
    thread.leaks_disabled--;         \
    if (error_) heap_free(start, 0); \
    error_;                          \
  })

INTERPOSE int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument) {
  access_check(handle, sizeof *handle, ACCESS_WRITE);
  struct start *start = prepare(routine, argument, trace_here());
  if (start) start->may_have_own_stack = attributes;
  return start ? START(REAL(pthread_create)(handle, attributes, run_thread, start), start) : EAGAIN;
}

// The two kinds of routine differ only in how much of the result's register counts.
INTERPOSE int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
  access_check(handle, sizeof *handle, ACCESS_WRITE);
  struct start *start = prepare((void *)routine, argument, trace_here());
  return start ? START(REAL(thrd_create)(handle, (void *)run_thread, start), start) : thrd_nomem;
}
