#include "rewind/scheduler/scheduler.h"

#include <errno.h>
#include <linux/rseq.h>

#include "rewind/clock/clock.h"
#include "rewind/run/run.h"
#include "rewind/scheduler/schedule.h"
#include "rewind/scheduler/tick.h"
#include "rewind/signals/handlers.h"
#include "rewind/signals/timers.h"
#include "rewind/threads/futex.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

// What a call adds to schedule time, so that a thread that polls sees the others' waits end.
enum { CALL_NS = 200, YIELD_NS = 1000 };

static struct {
  uint64_t file_calls;
  bool yields;
} scheduler, snapshot;

void scheduler_checkpoint(void) { snapshot = scheduler; }

void scheduler_begin_run(void) {
  scheduler = snapshot;
  schedule_begin_run();
  tick_forget();
}

// Grows whenever a blocked call of the VFS might get another answer.
static uint64_t news(void) { return scheduler.file_calls + signals_sent(); }

static void park(struct thread *thread, bool concerns_files) {
  struct blockage *blockage = &thread->blockage;
  const struct call_wait *wait = &thread->wait;
  // A repeat that got nowhere is no news, or two of them would wake each other for ever.
  scheduler.file_calls += concerns_files && (!wait->is_repeat || wait->done != blockage->done_seen);
  blockage->is_in_call = blockage->is_parked = true;
  blockage->deadline = ns_add(run_clock.schedule, wait->time_left);
  blockage->retry_time = ns_add(run_clock.schedule, wait->retry_after);
  blockage->news_seen = news();
  blockage->done_seen = wait->done;
  if (!wait->has_mask || thread->signals.has_wait_mask) return;
  thread->signals.own_mask = thread->signals.mask;
  thread->signals.mask = wait->mask & ~UNSTOPPABLE;
  thread->signals.has_wait_mask = true;
}

static void unpark(struct thread *thread) {
  thread->blockage.is_parked = false;
  thread->wait.is_repeat = true;
  thread->wait.is_interrupted = signals_are_pending() && signals_due(thread);
  thread->wait.time_left = ns_until(thread->blockage.deadline, run_clock.schedule);
}

static void restore_own_mask(struct thread *thread) {
  if (thread->signals.has_wait_mask) thread->signals.mask = thread->signals.own_mask;
  thread->signals.has_wait_mask = false;
  thread->signals.awaited = 0;
}

static void end_wait(struct thread *thread) {
  if (thread->wait.held) vfs_end_wait();
  thread->wait = (struct call_wait){0};
  thread->blockage = (struct blockage){0};
}

void scheduler_end_thread(struct thread *thread) {
  vfs_set_wait(&thread->wait);
  end_wait(thread);
  vfs_set_wait(&threads.current->wait);
  futex_forget(thread);
  signals_drop_all(thread);
  thread_remove(thread);
}

static int64_t time_to_wake(const struct thread *thread) {
  const struct blockage *blockage = &thread->blockage;
  return ns_until(ns_min(blockage->deadline, blockage->retry_time), run_clock.schedule);
}

static bool can_go_on(struct thread *thread) {
  const struct blockage *blockage = &thread->blockage;
  return !blockage->is_parked || (!blockage->is_quiet && blockage->news_seen != news()) ||
         !time_to_wake(thread) || (signals_are_pending() && signals_due(thread));
}

static long fire_timers(void) {
  long verdict = timers_fire();
  return verdict || !signals_fatal() ? verdict : run_finish(signals_fatal());
}

// Every thread waits. A socket's peer may have something to say; otherwise time passes.
static long pass_time(void) {
  int64_t delay = timers_next();
  bool is_sleep = false;
  FOR_EACH_THREAD(thread) {
    if (time_to_wake(thread) >= delay) continue;
    delay = time_to_wake(thread);
    is_sleep = thread->blockage.is_sleep;
  }
  long turn = run.uses_vfs ? vfs_idle(delay, is_sleep) : VFS_IDLE_NOTHING;
  if (turn == CALL_BAIL) return run_bail(vfs_bail_code(), "%s", vfs_bail_reason());
  if (turn == CALL_NEEDS_INPUT) return turn;
  if (turn == VFS_IDLE_DONE) return run_finish(0);
  if (turn == VFS_IDLE_NEWS) {
    scheduler.file_calls++;
    return 0;
  }
  run.has_deadlocked = delay == WAIT_FOREVER;
  bool is_charged = turn != VFS_IDLE_PATIENT;
  if (delay == WAIT_FOREVER || (is_charged && clock_would_hang(delay)))
    return run.phase == PHASE_RUN ? CALL_TIMED_OUT : CALL_NEEDS_INPUT;
  clock_jump(delay, is_charged);
  tick_forget();
  return fire_timers();
}

static long switch_threads(void) {
  long verdict = 0;
  struct thread *next = NULL;
  while (!verdict && !(next = schedule_choose(can_go_on))) verdict = pass_time();
  // After a snapshot, any thread will do to block again and so ask the same question.
  if (verdict) next = threads.first;
  if (next != threads.current) tick_note_switch();
  thread_switch_to(next);
  if (next->blockage.is_in_call) unpark(next);
  return verdict;
}

static long deliver(long interrupted_call) {
  bool has_work = signals_are_pending() || signals_fatal() || interrupted_call >= 0;
  return has_work ? handlers_enter(interrupted_call) : 0;
}

static long resume(bool must_switch) {
  long verdict = must_switch ? switch_threads() : 0;
  if (verdict || threads.current->blockage.is_in_call) {
    threads.need_attention = true;
    return verdict;
  }
  verdict = deliver(-1);
  bool needs_ticks = threads.count > 1 || timers_are_armed();
  threads.need_attention = needs_ticks || signals_are_pending();
  if (!verdict && needs_ticks && !tick_start())
    return run_bail(WHY_SYSTEM, "needs a timer that the system refuses");
  if (!verdict && threads.count > 1) schedule_plan_steps(can_go_on);
  return verdict;
}

// The result must be settled before any switch: a handler may run under the mask of the wait, and
// decides whether the call is restarted.
static long return_from_call(struct thread *thread, long number, long result) {
  bool has_waited = thread->blockage.is_in_call;
  if (result != CALL_NO_RETURN) target_frame.rax = result;
  if (has_waited) end_wait(thread);
  if (result != -EINTR || thread->signals.awaited) restore_own_mask(thread);
  bool may_restart = has_waited && (result == -ERESTARTSYS || result == -ERESTARTNOINTR);
  long verdict = deliver(may_restart ? number : -1);
  restore_own_mask(thread);
  return verdict;
}

long scheduler_end_call(long number, long result, bool concerns_files) {
  struct thread *thread = threads.current;
  bool has_ended = !thread->id, must_switch = has_ended || result == CALL_BLOCKED;
  long verdict = 0;
  if (result == CALL_BLOCKED) {
    park(thread, concerns_files);
  } else if (!has_ended) {
    scheduler.file_calls += concerns_files;
    verdict = return_from_call(thread, number, result);
    run_clock.schedule = ns_add(run_clock.schedule, scheduler.yields ? YIELD_NS : CALL_NS);
    must_switch = schedule_switches_at_call() || scheduler.yields;
  }
  scheduler.yields = false;
  if (!verdict && tick_is_pending()) verdict = tick_pass_time();
  if (!verdict) verdict = fire_timers();
  return verdict ? verdict : resume(must_switch || tick_ends_turn());
}

long scheduler_deliver(void) { return resume(false); }

// The kernel does this for the main thread, whose area it knows.
static void abort_restartable_sequence(const struct thread *thread) {
  const struct rseq *area = (const struct rseq *)thread->rseq_area;
  const struct rseq_cs *address = NULL;
  struct rseq_cs sequence;
  if (area && !host_copy(&address, &area->rseq_cs, sizeof(uint64_t)) && address &&
      !host_copy(&sequence, address, sizeof sequence) &&
      target_frame.rip - sequence.start_ip < sequence.post_commit_offset)
    target_frame.rip = (long)sequence.abort_ip;
}

long scheduler_tick(void) {
  abort_restartable_sequence(threads.current);
  tick_sample_registers();
  long verdict = tick_pass_time();
  return verdict ? verdict : resume(tick_ends_turn());
}

long scheduler_preempt(void) {
  abort_restartable_sequence(threads.current);
  return resume(true);
}

void scheduler_yield(void) { scheduler.yields = threads.need_attention; }
