#include "rewind/calls/waits.h"

#include <linux/futex.h>

#include "rewind/calls/arguments.h"
#include "rewind/clock/clock.h"
#include "rewind/run/run.h"
#include "rewind/scheduler/scheduler.h"
#include "rewind/threads/blocking.h"
#include "rewind/threads/futex.h"

#define RELATIVE (-1)  // In place of the clock of an absolute time.

// Makes a timeout of the target's relative. A repeated call has its own already.
static long read_timeout(int64_t *timeout, long given, clockid_t clock) {
  struct timespec time;
  *timeout = WAIT_FOREVER;
  if (!given) return 0;
  if (threads.current->wait.is_repeat) {
    *timeout = 0;
    return 0;
  }
  if (argument_read(&time, given, sizeof time)) return -EFAULT;
  if (!timespec_is_valid(time)) return -EINVAL;
  *timeout = ns_until(timespec_to_ns(time), clock == RELATIVE ? 0 : clock_last_read(clock));
  return 0;
}

static long sleep_for(long given, clockid_t clock, long remainder) {
  int64_t timeout;
  long error = given ? read_timeout(&timeout, given, clock) : -EFAULT;
  if (error) return error;
  // Programs sleep for no time in order to yield.
  if (!timeout && !threads.current->wait.is_repeat) scheduler_yield();
  long result = block_quietly(timeout, 0, -EINTR);
  threads.current->blockage.is_sleep = result == CALL_BLOCKED;
  if (result != -EINTR || clock != RELATIVE) return result;
  struct timespec left = ns_to_timespec(threads.current->wait.time_left);
  return result_offer(remainder, &left, sizeof left) ? -EFAULT : -EINTR;
}

long waits_nanosleep(const struct call *call) {
  return sleep_for(call->arg[0], RELATIVE, call->arg[1]);
}

long waits_clock_nanosleep(const struct call *call) {
  clockid_t clock = (clockid_t)call->arg[0];
  if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME &&
      clock != CLOCK_TAI)
    return run_bail(WHY_CALL, "sleeps on clock %d", clock);
  return sleep_for(call->arg[2], call->arg[1] & TIMER_ABSTIME ? clock : RELATIVE, call->arg[3]);
}

long waits_sched_yield(const struct call *call) {
  (void)call;
  scheduler_yield();
  return 0;
}

static int sign_extend_12(uint32_t bits) { return (int)(bits << 20) >> 20; }

static bool apply_operation(uint32_t *value, uint32_t code) {
  uint32_t operation = code >> 28, operand = sign_extend_12(code >> 12);
  if (operation & FUTEX_OP_OPARG_SHIFT) operand = 1U << (operand & 31);
  switch (operation & ~FUTEX_OP_OPARG_SHIFT) {
    case FUTEX_OP_SET: *value = operand; return true;
    case FUTEX_OP_ADD: *value += operand; return true;
    case FUTEX_OP_OR: *value |= operand; return true;
    case FUTEX_OP_ANDN: *value &= ~operand; return true;
    case FUTEX_OP_XOR: *value ^= operand; return true;
    default: return false;
  }
}

static long compare(int old, uint32_t code) {
  int operand = sign_extend_12(code);
  switch (code >> 24 & 15) {
    case FUTEX_OP_CMP_EQ: return old == operand;
    case FUTEX_OP_CMP_NE: return old != operand;
    case FUTEX_OP_CMP_LT: return old < operand;
    case FUTEX_OP_CMP_LE: return old <= operand;
    case FUTEX_OP_CMP_GT: return old > operand;
    case FUTEX_OP_CMP_GE: return old >= operand;
    default: return -ENOSYS;
  }
}

static long wake_after_operation(const struct call *call) {
  uint32_t old, value, code = call->arg[5];
  if (argument_read(&old, call->arg[4], sizeof old)) return -EFAULT;
  value = old;
  if (!apply_operation(&value, code)) return -ENOSYS;
  if (result_write(call->arg[4], &value, sizeof value)) return -EFAULT;
  long wakes_second = compare((int)old, code);
  if (wakes_second < 0) return wakes_second;
  long first = futex_wake((uint32_t *)call->arg[0], (int)call->arg[2], FUTEX_BITSET_MATCH_ANY);
  if (first < 0 || !wakes_second) return first;
  long second = futex_wake((uint32_t *)call->arg[4], (int)call->arg[3], FUTEX_BITSET_MATCH_ANY);
  return second < 0 ? second : first + second;
}

static long requeue(const struct call *call, bool compares) {
  int wake_count = (int)call->arg[2], move_count = (int)call->arg[3];
  uint32_t value = call->arg[5];
  if (wake_count < 0 || move_count < 0) return -EINVAL;
  if (compares && argument_read(&value, call->arg[0], sizeof value)) return -EFAULT;
  if (value != (uint32_t)call->arg[5]) return -EAGAIN;
  return futex_requeue((uint32_t *)call->arg[0], (uint32_t *)call->arg[4], wake_count, move_count);
}

static long wait_for_word(const struct call *call, clockid_t clock, uint32_t bitset) {
  int64_t timeout;
  long error = bitset ? read_timeout(&timeout, call->arg[3], clock) : -EINVAL;
  return error ? error : futex_wait((uint32_t *)call->arg[0], call->arg[2], bitset, timeout);
}

static long wait_for_lock(const struct call *call, clockid_t clock) {
  int64_t timeout;
  long error = read_timeout(&timeout, call->arg[3], clock);
  return error ? error : futex_lock((uint32_t *)call->arg[0], true, timeout);
}

long waits_futex(const struct call *call) {
  uint32_t *word = (uint32_t *)call->arg[0], bitset = call->arg[5];
  int command = (int)call->arg[1] & FUTEX_CMD_MASK, count = (int)call->arg[2];
  clockid_t clock = call->arg[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  if (command == FUTEX_WAIT_REQUEUE_PI || command == FUTEX_CMP_REQUEUE_PI)
    return run_bail(WHY_THREAD, "requeues to a futex with priority inheritance");
  if (clock == CLOCK_REALTIME && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI2)
    return -ENOSYS;
  bool has_second_word =
      command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE || command == FUTEX_WAKE_OP;
  bool is_misaligned = (call->arg[0] | (has_second_word ? call->arg[4] : 0)) % sizeof *word;
  if (command == FUTEX_FD || command > FUTEX_LOCK_PI2) return -ENOSYS;
  // Unlocking asks for the owner first.
  if (is_misaligned && command != FUTEX_UNLOCK_PI) return -EINVAL;
  switch (command) {
    case FUTEX_WAIT: return wait_for_word(call, RELATIVE, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET: return wait_for_word(call, clock, bitset);
    case FUTEX_WAKE: return futex_wake(word, count, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET: return bitset ? futex_wake(word, count, bitset) : -EINVAL;
    case FUTEX_WAKE_OP: return wake_after_operation(call);
    case FUTEX_REQUEUE: return requeue(call, false);
    case FUTEX_CMP_REQUEUE: return requeue(call, true);
    case FUTEX_LOCK_PI: return wait_for_lock(call, CLOCK_REALTIME);
    case FUTEX_LOCK_PI2: return wait_for_lock(call, clock);
    case FUTEX_TRYLOCK_PI: return futex_lock(word, false, 0);
    case FUTEX_UNLOCK_PI: return futex_unlock(word);
    default: return -ENOSYS;
  }
}
