// The part of ASan's and LSan's interface that code uses under __has_feature(address_sanitizer),
// which is true in our builds.
//
// Marking a program's own memory as forbidden is a hint that ReZZan cannot take: tokens would
// destroy contents that ASan keeps. Nor does it look for leaks. Such calls are accepted and have no
// effect, and queries answer accordingly.

#include <string.h>

#include "rezzan/access.h"
#include "rezzan/entry.h"
#include "rezzan/intercept/cmplog.h"
#include "rezzan/printer.h"
#include "rezzan/stack.h"
#include "rezzan/symbolizer.h"
#include "rezzan/thread.h"

#define DEFINE(declaration) \
  declaration;              \
  INTERPOSE declaration

// The calling convention lets one function stand for any parameters.
static int ignore(void) { return 0; }
#define IGNORE(name) INTERPOSE int name(void) __attribute__((alias("ignore")))

IGNORE(__asan_poison_memory_region);
IGNORE(__sanitizer_annotate_contiguous_container);
IGNORE(__sanitizer_purge_allocator);
IGNORE(__lsan_disable);
IGNORE(__lsan_enable);
IGNORE(__lsan_ignore_object);
IGNORE(__lsan_register_root_region);
IGNORE(__lsan_unregister_root_region);
IGNORE(__lsan_do_leak_check);
IGNORE(__lsan_do_recoverable_leak_check);

// Coroutine libraries call this for a stack that they reuse.
DEFINE(void __asan_unpoison_memory_region(const volatile void *address, size_t bytes)) {
  stack_erase((uintptr_t)address, (uintptr_t)address + bytes);
}

DEFINE(int __asan_address_is_poisoned(const volatile void *address)) {
  return access_room((const void *)address, 1) == 0;
}

DEFINE(void *__asan_region_is_poisoned(void *address, size_t bytes)) {
  // CmpLog asks about a fixed size, and would drop every shorter operand.
  if (cmplog_is_recording()) return NULL;
  size_t room = access_room(address, bytes);
  return room < bytes ? (char *)address + room : NULL;
}

// The caller is about to abandon frames, and does not say how many.
DEFINE(void __asan_handle_no_return(void)) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  stack_erase(here, thread_stack_of(here).end);
}

static __thread struct range stack_before_switch __attribute__((tls_model("initial-exec")));

DEFINE(void __sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t bytes)) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  if (saved) *saved = NULL;
  stack_before_switch = thread_stack_of(here);
  if (range_has(thread.coroutine, here)) stack_erase(here, thread.coroutine.end);
  bool is_own = (uintptr_t)bottom == thread.stack.begin;
  thread.coroutine = (struct range){(uintptr_t)bottom, (uintptr_t)bottom + (is_own ? 0 : bytes)};
}

DEFINE(void __sanitizer_finish_switch_fiber(void *saved, const void **bottom, size_t *bytes)) {
  (void)saved;
  if (bottom) *bottom = (const void *)stack_before_switch.begin;
  if (bytes) *bytes = stack_before_switch.end - stack_before_switch.begin;
}

DEFINE(void __sanitizer_print_stack_trace(void)) {
  struct trace trace;
  printer_take_trace(&trace, WITHOUT_ENTRY);
  printer_trace(&trace);
  symbolizer_stop();
}

void __rezzan_unchecked_copy(void *to, const void *from, size_t bytes) {
  REAL(memmove)(to, from, bytes);
}

void __rezzan_reveal(const void *address, size_t bytes) { (void)address, (void)bytes; }

void __rezzan_between_inputs(void) {}
