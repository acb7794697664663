// The ways to leave frames without returning: longjmp, contexts and unwinding.

#include "rezzan/jumps.h"

#include <setjmp.h>
#include <signal.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/entry.h"
#include "rezzan/linked.h"
#include "rezzan/stack.h"
#include "rezzan/thread.h"

// On a stack whose bounds are unknown, a longer step is taken for a switch to another stack.
#define MAX_BLIND_STEP_BYTES (256UL << 10)
#define MAX_FRAME_BYTES (1UL << 30)

// The handler's frames are gone, and so are those that the signal interrupted.
static void leave_signal_stack(struct range stack, uintptr_t here, uintptr_t target) {
  bool is_staying = range_has(stack, target) && target >= here;
  stack_erase(here, is_staying ? target : stack.end);
  if (is_staying) return;
  if (!range_has(thread.coroutine, target)) stack_erase_used(thread.coroutine);
  stack_erase_below(target);
}

// For a signal stack that was set without libc.
static struct range active_signal_stack(void) {
  stack_t current = {0};
  raw_syscall(SYS_sigaltstack, NULL, &current);
  uintptr_t begin = (uintptr_t)current.ss_sp;
  return (struct range){begin, begin + (current.ss_flags & SS_ONSTACK ? current.ss_size : 0)};
}

// Guarded frames have frame pointers, so their chain shows how far the stack reaches.
static void leave_unknown_stack(uintptr_t here, uintptr_t target) {
  uintptr_t frame = here, reached = here;
  for (;;) {
    uintptr_t caller = *(const uintptr_t *)frame, end = caller + REZZAN_WORD;
    if (target >= here && end > target) break;
    if (caller <= frame || caller % REZZAN_WORD || caller - frame > 4 * MAX_BLIND_STEP_BYTES ||
        range_has(thread.stack, caller) || stack_erase_readable(reached, end) < end)
      break;
    frame = caller;
    reached = end;
  }
  if (target - reached <= MAX_BLIND_STEP_BYTES) stack_erase_readable(reached, target);
}

// From a coroutine, the thread's own stack can be resumed further up than where it was left.
static void return_to_own_stack(uintptr_t target) {
  if (thread.suspended)
    stack_erase(thread.suspended, target);
  else
    stack_erase_below(target);
  thread.suspended = target;
}

// Signal stacks and coroutines can lie inside the thread's own stack, so they are looked at first.
// Either may be out of use, with ordinary frames in its place; then it erases more than is needed.
static void before_jump(uintptr_t here, uintptr_t target) {
  if (!thread_stack_of(here).end) thread_refresh();
  struct range stack = thread_stack_of(here), signal_stack = thread.signal_stack;
  bool is_upwards = range_has(stack, target) && target >= here;
  if (!is_upwards && !range_has(signal_stack, here) && (!stack.end || range_has(stack, target)))
    signal_stack = active_signal_stack();
  if (range_has(signal_stack, here)) {
    leave_signal_stack(signal_stack, here, target);
  } else if (is_upwards) {
    stack_erase(here, target);
  } else if (stack.end && !range_has(thread.coroutine, here)) {
    thread.suspended = here;
  } else {
    // Nothing tells a suspended coroutine from one whose stack will be put to another use.
    stack.end ? stack_erase(here, stack.end) : leave_unknown_stack(here, target);
    if (range_has(thread.stack, here) && range_has(thread.stack, target)) stack_erase(here, target);
    if (range_has(thread.stack, target)) return_to_own_stack(target);
  }
}

void __rezzan_before_jump(void *target) {
  before_jump((uintptr_t)__builtin_frame_address(0), (uintptr_t)target);
}

// glibc hides the saved stack pointer with a rotation and a secret from the thread's descriptor.
static void *saved_stack_pointer(const struct __jmp_buf_tag *buffer) {
  enum { STACK_POINTER_SLOT = 6, ROTATION = 17, SECRET_OFFSET = 0x30 };
  uintptr_t secret = *(const uintptr_t __seg_fs *)SECRET_OFFSET;
  return (void *)(__builtin_rotateright64(buffer->__jmpbuf[STACK_POINTER_SLOT], ROTATION) ^ secret);
}

_Noreturn void __longjmp_chk(jmp_buf buffer, int value);

#define INTERPOSE_LONGJMP(name)                        \
  INTERPOSE void name(jmp_buf buffer, int value) {     \
    __rezzan_before_jump(saved_stack_pointer(buffer)); \
    REAL(name)(buffer, value);                         \
    __builtin_unreachable();                           \
  }

INTERPOSE_LONGJMP(longjmp)
INTERPOSE_LONGJMP(_longjmp)
INTERPOSE_LONGJMP(siglongjmp)
INTERPOSE_LONGJMP(__longjmp_chk)

// When a coroutine returns, libc resumes its link without telling us. So the frames that this would
// abandon are erased beforehand.
static void anticipate_link(uintptr_t here, const ucontext_t *saved) {
  const ucontext_t *link = thread.link;
  if (!link || link == saved || !range_has(thread.stack, here)) return;
  const greg_t *stack_pointer = &link->uc_mcontext.gregs[REG_RSP];
  if (memory_probe((uintptr_t)stack_pointer) && range_has(thread.stack, *stack_pointer))
    stack_erase(here, *stack_pointer);
}

static void before_switch(const ucontext_t *saved, const ucontext_t *context) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  uintptr_t target = context->uc_mcontext.gregs[REG_RSP];
  before_jump(here, target);
  // getcontext and swapcontext leave uc_stack as they find it, so it may hold anything. Only
  // makecontext, which starts a coroutine just below its end, vouches for it.
  uintptr_t begin = (uintptr_t)context->uc_stack.ss_sp;
  struct range stack = {begin, begin + context->uc_stack.ss_size};
  if (range_has(stack, target) && stack.end - target < PAGE_BYTES) {
    thread.coroutine = stack;
    thread.link = context->uc_link;
  }
  anticipate_link(here, saved);
}

INTERPOSE int setcontext(const ucontext_t *context) {
  before_switch(NULL, context);
  return REAL(setcontext)(context);
}

void *jumps_before_swap(const ucontext_t *saved, const ucontext_t *context, struct range *own) {
  *own = range_has(thread.coroutine, (uintptr_t)own) ? thread.coroutine : (struct range){0, 0};
  before_switch(saved, context);
  return REAL(swapcontext);
}

int jumps_after_swap(int result, struct range own) {
  if (result == 0) thread.coroutine = own;
  return result;
}

// A C program does not link the unwinder. glibc loads it for pthread_exit and cancellation.
#pragma weak _Unwind_GetCFA
#pragma weak _Unwind_GetGR

static void erase_frame(struct _Unwind_Context *context) {
  enum { DWARF_RBP = 6 };
  __typeof__(&_Unwind_GetCFA) stack_pointer = LINKED(_Unwind_GetCFA);
  __typeof__(&_Unwind_GetGR) saved_register = LINKED(_Unwind_GetGR);
  if (!stack_pointer || !saved_register) return;
  uintptr_t low = stack_pointer(context), high = saved_register(context, DWARF_RBP);
  // Asynchronous cancellation can strike before the frame pointer is set.
  if (high - low <= MAX_FRAME_BYTES) stack_erase_readable(low, high);
}

_Unwind_Reason_Code __rezzan_personality(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class exception_class,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *context,
                                         _Unwind_Personality_Fn own) {
  _Unwind_Reason_Code verdict =
      own ? own(version, actions, exception_class, exception, context) : _URC_CONTINUE_UNWIND;
  if ((actions & _UA_CLEANUP_PHASE) && verdict == _URC_CONTINUE_UNWIND) erase_frame(context);
  return verdict;
}
