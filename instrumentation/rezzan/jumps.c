// The ways to leave frames without returning: longjmp, contexts and unwinding.

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/entry.h"
#include "rezzan/stack.h"
#include "rezzan/thread.h"

// On a stack whose bounds are unknown, a longer jump is taken for a switch to another stack.
#define MAX_BLIND_JUMP_BYTES (256UL << 10)
#define MAX_FRAME_BYTES (1UL << 30)

static void erase_if_readable(uintptr_t low, uintptr_t high) {
  while (low < high && memory_probe(low)) {
    uintptr_t end = min_size(round_up(low + 1, PAGE_BYTES), high);
    stack_erase(low, end);
    low = end;
  }
}

// Returns whether the caller is a signal handler on its own stack.
static bool leave_signal_stack(uintptr_t here, uintptr_t target) {
  stack_t current = {0};
  raw_syscall(SYS_sigaltstack, NULL, &current);
  if (!(current.ss_flags & SS_ONSTACK)) return false;
  struct range stack = {(uintptr_t)current.ss_sp, (uintptr_t)current.ss_sp + current.ss_size};
  stack_erase(here, range_has(stack, target) ? target : stack.end);
  if (!range_has(stack, target)) stack_erase_below(target);
  return true;
}

void __rezzan_before_jump(void *target_pointer) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0), target = (uintptr_t)target_pointer;
  struct range stack = thread_stack_of(here);
  if (range_has(stack, target) && target >= here) {
    stack_erase(here, target);
  } else if (range_has(thread.coroutine, here)) {
    // Nothing tells a suspended coroutine from one whose stack will be put to another use.
    stack_erase(here, stack.end);
  } else if (!stack.end || range_has(stack, target)) {
    if (!leave_signal_stack(here, target) && target - here <= MAX_BLIND_JUMP_BYTES)
      erase_if_readable(here, target);
  }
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

static void before_switch(const ucontext_t *context) {
  uintptr_t target = context->uc_mcontext.gregs[REG_RSP];
  __rezzan_before_jump((void *)target);
  // getcontext and swapcontext leave uc_stack as they find it, so it may hold anything. Only
  // makecontext, which starts a coroutine just below its end, vouches for it.
  uintptr_t begin = (uintptr_t)context->uc_stack.ss_sp;
  struct range stack = {begin, begin + context->uc_stack.ss_size};
  if (range_has(stack, target) && stack.end - target < PAGE_BYTES) thread.coroutine = stack;
}

INTERPOSE int setcontext(const ucontext_t *context) {
  before_switch(context);
  return REAL(setcontext)(context);
}

// Not inlined: a coroutine may resume in another thread, where the address of `thread` differs.
__attribute__((noinline)) static void resume_on(struct range coroutine) {
  thread.coroutine = coroutine;
}

INTERPOSE int swapcontext(ucontext_t *saved, const ucontext_t *context) {
  struct range own = thread.coroutine;
  if (!range_has(own, (uintptr_t)__builtin_frame_address(0))) own = (struct range){0, 0};
  before_switch(context);
  int result = REAL(swapcontext)(saved, context);
  resume_on(own);
  return result;
}

// A C program does not link the unwinder. glibc loads it for pthread_exit and cancellation.
#pragma weak _Unwind_GetCFA
#pragma weak _Unwind_GetGR
#define UNWINDER(function)                                        \
  ({                                                              \
    static __typeof__(&(function)) found = (function);            \
    if (!found) found = real_find_in("libgcc_s.so.1", #function); \
    found;                                                        \
  })

static void erase_frame(struct _Unwind_Context *context) {
  enum { DWARF_RBP = 6 };
  __typeof__(&_Unwind_GetCFA) stack_pointer = UNWINDER(_Unwind_GetCFA);
  __typeof__(&_Unwind_GetGR) saved_register = UNWINDER(_Unwind_GetGR);
  if (!stack_pointer || !saved_register) return;
  uintptr_t low = stack_pointer(context), high = saved_register(context, DWARF_RBP);
  // Asynchronous cancellation can strike before the frame pointer is set.
  if (high - low <= MAX_FRAME_BYTES) erase_if_readable(low, high);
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
