// The functions of ASan's interface that judge memory. Code uses them under
// __has_feature(address_sanitizer), which is true in our builds.

#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/intercept/cmplog.h"
#include "rezzan/mappings.h"
#include "rezzan/poison.h"
#include "rezzan/report.h"
#include "rezzan/stack.h"
#include "rezzan/token.h"

// From this size on, it pays to ask which pages of a stack were used.
enum { LONG_STACK_BYTES = 64 << 10 };

static struct range range_at(const volatile void *address, size_t bytes) {
  uintptr_t begin = (uintptr_t)address;
  return (struct range){begin, begin + min_size(bytes, UINTPTR_MAX - begin)};
}

INTERFACE(void __asan_poison_memory_region(const volatile void *address, size_t bytes)) {
  if (options.allow_user_poisoning) poison_cover(range_at(address, bytes), POISON_MANUAL);
}

static void erase_frames(struct range range) {
  for (uintptr_t at = range.begin, end; at < range.end; at = end) {
    end = min_size(round_up(at + 1, PAGE_BYTES), range.end);
    const struct poison_page *page = poison_page_of(at);
    if ((page && page->is_writable) || memory_is_readable(at)) stack_erase(at, end);
  }
}

static bool is_plain_redzone(uintptr_t word) {
  return memory_is_readable(word) &&
         (is_token_of(word, REZZAN_HEAP) || is_token_of(word, REZZAN_GLOBAL)) &&
         mappings_is_private_and_writable(word);
}

// For code that reads a little past its object on purpose. A header stays, and so does a token that
// stands alone, which is an array's cookie.
static void open_redzone(struct range range) {
  uintptr_t last = round_down(range.end - 1, REZZAN_WORD), next = last + REZZAN_WORD;
  const struct poison_page *page = poison_page_of(last);
  if (!((page && page->is_writable) || memory_is_readable(last)) || !is_marked(last) ||
      first_forbidden_in(last, range.end) == range.end || !memory_is_readable(next) ||
      !is_marked(next))
    return;
  if (is_plain_redzone(next)) *word_at(next) &= ~(uint64_t)REZZAN_BOUNDARY_MASK;
  for (uintptr_t word = last; word + REZZAN_WORD > range.begin && is_plain_redzone(word);
       word -= REZZAN_WORD)
    *word_at(word) = 0;
}

// Coroutine libraries also call this for a stack that they reuse.
INTERFACE(void __asan_unpoison_memory_region(const volatile void *address, size_t bytes)) {
  struct range range = range_at(address, bytes);
  if (!bytes) return;
  poison_lift(range);
  open_redzone(range);
  bytes < LONG_STACK_BYTES ? erase_frames(range) : stack_erase_used(range);
}

void __rezzan_unchecked_copy(void *to, const void *from, size_t bytes) {
  if (poison_is_used && (access_room(to, bytes) < bytes || access_room(from, bytes) < bytes))
    poison_copy_through(to, from, bytes);
  else
    REAL(memmove)(to, from, bytes);
}

void __rezzan_reveal(const void *address, size_t bytes) { poison_lift(range_at(address, bytes)); }

INTERFACE(int __asan_address_is_poisoned(const volatile void *address)) {
  poison_catch_up(range_at(address, 1));
  return access_room((const void *)address, 1) == 0;
}

INTERFACE(void *__asan_region_is_poisoned(void *address, size_t bytes)) {
  // CmpLog asks about a fixed size, and would drop every shorter operand.
  if (cmplog_is_recording()) return NULL;
  poison_catch_up(range_at(address, bytes));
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
