// ASan's annotations for code that switches or abandons stacks by itself.

#include "rezzan/interpose.h"
#include "rezzan/stack.h"
#include "rezzan/thread.h"

// The caller is about to abandon frames, and does not say how many.
INTERFACE(void __asan_handle_no_return(void)) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (!thread_stack_of(here).end) thread_refresh();
  stack_erase(here, thread_stack_of(here).end);
}

static __thread struct range stack_before_switch __attribute__((tls_model("initial-exec")));

INTERFACE(void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t bytes)) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (saved) *saved = NULL;
  stack_before_switch = thread_stack_of(here);
  if (range_has(thread.coroutine, here)) stack_erase(here, thread.coroutine.end);
  bool is_own = (uintptr_t)bottom == thread.stack.begin;
  thread.coroutine = (struct range){(uintptr_t)bottom, (uintptr_t)bottom + (is_own ? 0 : bytes)};
}

INTERFACE(void __sanitizer_finish_switch_fiber(void *saved, const void **bottom, size_t *bytes)) {
  (void)saved;
  if (bottom) *bottom = (const void *)stack_before_switch.begin;
  if (bytes) *bytes = stack_before_switch.end - stack_before_switch.begin;
}
