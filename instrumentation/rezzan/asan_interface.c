// The functions of ASan's interface that judge memory. Code uses them under
// __has_feature(address_sanitizer), which is true in our builds.

#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/intercept/cmplog.h"
#include "rezzan/report.h"
#include "rezzan/stack.h"

// TEMP
static int ignore(void) { return 0; }
#define IGNORE(name) INTERPOSE int name(void) __attribute__((alias("ignore")))

IGNORE(__asan_poison_memory_region);
IGNORE(__sanitizer_annotate_contiguous_container);
IGNORE(__lsan_disable);
IGNORE(__lsan_enable);
IGNORE(__lsan_ignore_object);
IGNORE(__lsan_register_root_region);
IGNORE(__lsan_unregister_root_region);
IGNORE(__lsan_do_leak_check);
IGNORE(__lsan_do_recoverable_leak_check);
IGNORE(__rezzan_before_fork_server);

// Coroutine libraries call this for a stack that they reuse.
INTERFACE(void __asan_unpoison_memory_region(const volatile void *address, size_t bytes)) {
  stack_erase_used((struct range){(uintptr_t)address, (uintptr_t)address + bytes});
}

void __rezzan_unchecked_copy(void *to, const void *from, size_t bytes) {
  REAL(memmove)(to, from, bytes);
}

void __rezzan_reveal(const void *address, size_t bytes) { (void)address, (void)bytes; }

void __rezzan_between_inputs(void) {}
// END

INTERFACE(int __asan_address_is_poisoned(const volatile void *address)) {
  return access_room((const void *)address, 1) == 0;
}

INTERFACE(void *__asan_region_is_poisoned(void *address, size_t bytes)) {
  // CmpLog asks about a fixed size, and would drop every shorter operand.
  if (cmplog_is_recording()) return NULL;
  size_t room = access_room(address, bytes);
  return room < bytes ? (char *)address + room : NULL;
}

INTERFACE(void __asan_report_error(void *pc, void *bp, void *sp, void *address, int is_write,
                                   size_t bytes)) {
  (void)pc;
  (void)bp;
  (void)sp;
  size_t room = access_room(address, bytes);
  report_own_access((uintptr_t)address, bytes, (uintptr_t)address + (room < bytes ? room : 0),
                    is_write ? ACCESS_WRITE : ACCESS_READ);
}

#define UNALIGNED(bits)                                                               \
  INTERFACE(uint##bits##_t __sanitizer_unaligned_load##bits(const void *from)) {      \
    uint##bits##_t value;                                                             \
    access_check(from, sizeof value, ACCESS_READ);                                    \
    __builtin_memcpy(&value, from, sizeof value);                                     \
    return value;                                                                     \
  }                                                                                   \
  INTERFACE(void __sanitizer_unaligned_store##bits(void *to, uint##bits##_t value)) { \
    access_check(to, sizeof value, ACCESS_WRITE);                                     \
    __builtin_memcpy(to, &value, sizeof value);                                       \
  }

UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)
