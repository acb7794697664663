// The target's threads, as contexts on the worker's one kernel thread.
//
// The current thread's registers are in target_frame and in the processor. Those of the others are
// in their records, which live outside the target's memory and have a snapshot of their own.
#pragma once

#include <sched.h>
#include <signal.h>

#include "base/call.h"
#include "rewind/run/frame.h"
#include "rewind/threads/processor.h"

enum { MOST_THREADS = 1024, THREAD_NAME_BYTES = 16 };

// Its place in the scheduler, from the first try of a call that blocks until the call is over.
struct blockage {
  bool is_in_call;
  bool is_parked;
  bool is_quiet;  // No news of files or signals can end its wait.
  bool is_sleep;
  bool was_seen_by_tick;  // It has waited at least since the last tick.
  int64_t deadline;       // Of its timeout, in schedule time.
  int64_t retry_time;
  uint64_t news_seen;
  size_t done_seen;
};

struct futex_wait {
  struct thread *next;
  uint32_t *word;  // NULL unless it is queued.
  uint32_t bitset;
  bool wants_ownership;  // Of a lock with priority inheritance.
  bool is_woken;
};

struct thread_signals {
  uint64_t mask, pending;
  uint64_t awaited;   // By sigtimedwait.
  uint64_t own_mask;  // While `mask` is that of a wait.
  bool has_wait_mask;
  stack_t alternate_stack;
};

struct thread {
  struct thread *next;  // In the order of creation.
  int id;
  struct frame frame;
  void *units;  // The area that holds its floating-point and vector registers.
  uintptr_t fs_base, gs_base;
  struct call_wait wait;
  struct blockage blockage;
  struct futex_wait futex;
  struct thread_signals signals;
  uintptr_t clear_id_address, robust_list, rseq_area;
  int64_t cpu_ns, cpu_shown_ns;
  // A new thread inherits these.
  struct {
    char name[THREAD_NAME_BYTES];
    int priority;       // As the kernel's getpriority gives it, or 0 for the worker's own.
    unsigned id_calls;  // How many of the process's calls to set its ids it has made.
    bool has_affinity;
    cpu_set_t affinity;
  } settings;
};

struct threads {
  struct thread *current, *first;
  struct thread *futex_queue;  // Every thread that waits for a futex, the oldest first.
  unsigned count;
  unsigned created;   // Since the process began.
  bool has_barriers;  // Registered with membarrier.
  // Leaving the gate takes more than a return: there are threads, timers, signals or a wait.
  bool need_attention;
  int64_t switched_at, others_cpu_ns;  // The second is of all threads but the main one.
};

extern struct threads threads;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define FOR_EACH_THREAD(thread) \
  for (struct thread *thread = threads.first; thread; thread = thread->next)
// NOLINTEND(bugprone-macro-parentheses)

// Returns false if memory is short.
bool threads_start(void);
void threads_checkpoint(void);
void threads_rewind(void);

// Gives the processor the registers that the current thread had at the snapshot.
void threads_begin_run(void);

// A copy of the current thread's registers and inherited state; or NULL if memory is short.
struct thread *thread_create(void);

// If it is the current thread, another must be switched to before the gate is left.
void thread_remove(struct thread *thread);

// 0 names the current thread. Returns NULL if the process has no such thread.
struct thread *thread_find(int id);

// Whether `id` is one that only a thread of the target's can have had.
bool thread_id_is_virtual(int id);
int thread_new_id(void);

// Moves the worker to the processors of `to`, unless it is there for `from`, which may be NULL.
void thread_follow_affinity(const struct thread *from, const struct thread *to);

void thread_switch_to(struct thread *thread);

// Brings the current thread's `cpu_ns` up to date.
void thread_count_cpu_time(void);
