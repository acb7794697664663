// Range checks, and the compiler's memory intrinsics that are built on them.

#include "rezzan/access.h"

#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/report.h"
#include "rezzan/seal.h"
#include "rezzan/stale.h"
#include "rezzan/words.h"

// From this size on, it pays to ask the allocator before reading the range.
enum { ASK_HEAP_BYTES = 512 };

// The first forbidden address from `begin` up to `end`, or `end`.
static inline uintptr_t first_forbidden(uintptr_t begin, uintptr_t end) {
  uintptr_t word = round_down(begin, REZZAN_WORD);
  for (; (word = words_find_marked(word, end)) < end; word += REZZAN_WORD) {
    uintptr_t forbidden = first_forbidden_in(word, end);
    while (forbidden < end && stale_erase_at(forbidden))
      forbidden = is_marked(word) ? first_forbidden_in(word, end) : end;
    if (forbidden < end) return max_size(forbidden, begin);
  }
  return end;
}

// True for most short ranges that are valid. No redzone fits between two of the words looked at.
static inline bool is_plainly_valid(uintptr_t begin, size_t bytes) {
  if (bytes - 1 >= WORDS_LONG_BYTES) return bytes == 0;
  // Poison can be a single word.
  if (__builtin_expect(poison_is_used, false)) return false;
  uintptr_t end = begin + bytes, last = round_down(end - 1, REZZAN_WORD);
  for (uintptr_t word = round_down(begin, REZZAN_WORD); word < last; word += REZZAN_MIN_REDZONE)
    if (is_marked(word)) return false;
  if (!is_marked(last)) return true;
  // Without the end of a page there is no call here, and so no need for a frame.
  return (last + REZZAN_WORD) % PAGE_BYTES != 0 && first_forbidden_in(last, end) == end;
}

__attribute__((noinline)) static void check_exactly(uintptr_t begin, size_t bytes,
                                                    enum access_type type) {
  if ((ptrdiff_t)bytes < 0) {
    report_negative_size(begin, bytes);
    return;
  }
  if (bytes >= ASK_HEAP_BYTES && heap_known_room(begin) >= bytes) return;
  uintptr_t forbidden = first_forbidden(begin, begin + bytes);
  if (forbidden < begin + bytes) report_access((const void *)begin, bytes, forbidden - begin, type);
}

__attribute__((always_inline)) static inline void check(const void *address, size_t bytes,
                                                        enum access_type type) {
  if (!is_plainly_valid((uintptr_t)address, bytes)) check_exactly((uintptr_t)address, bytes, type);
}

void access_check(const void *address, size_t bytes, enum access_type type) {
  check(address, bytes, type);
}

size_t access_room(const void *address, size_t limit) {
  uintptr_t begin = (uintptr_t)address, end = begin + min_size(limit, UINTPTR_MAX - begin);
  for (uintptr_t at = begin; at < end;) {
    size_t room = heap_recent_room(at);
    uintptr_t readable = room ? at + room : memory_readable_end(at);
    if (!readable) return heap_is_sealed(at) ? at - begin : limit;
    if (at == begin && !room && limit >= ASK_HEAP_BYTES) room = heap_known_room(at);
    if (room) return min_size(at + room - begin, limit);
    readable = min_size(readable, end);
    at = first_forbidden(at, readable);
    if (at < readable) return at - begin;
  }
  return limit;
}

bool access_is_readable(const void *address, size_t bytes) {
  uintptr_t at = (uintptr_t)address, end;
  if (__builtin_add_overflow(at, bytes, &end)) return false;
  while (at < end)
    if (!(at = memory_readable_end(at))) return false;
  return true;
}

void *__rezzan_memcpy(void *to, const void *from, size_t bytes) {
  if (to != from && (ptrdiff_t)bytes > 0) access_check_overlap("memcpy", to, bytes, from, bytes);
  check(from, bytes, ACCESS_READ);
  check(to, bytes, ACCESS_WRITE);
  return REAL(memmove)(to, from, bytes);
}

void *__rezzan_memmove(void *to, const void *from, size_t bytes) {
  check(from, bytes, ACCESS_READ);
  check(to, bytes, ACCESS_WRITE);
  return REAL(memmove)(to, from, bytes);
}

// Tables are often cleared again while nearly empty. In a fork, reading first would make a new
// page fault twice.
__attribute__((noinline)) static void *clear_long(void *to, size_t bytes) {
  uintptr_t begin = (uintptr_t)to, rest = begin;
  if (heap_known_room(begin) >= bytes && !heap_has_protected_pages())
    rest = words_clear_while_sparse(begin, begin + bytes);
  else
    check(to, bytes, ACCESS_WRITE);
  REAL(memset)((void *)rest, 0, begin + bytes - rest);
  return to;
}

void *__rezzan_memset(void *to, int value, size_t bytes) {
  if (bytes >= PAGE_BYTES && !value && __rezzan_is_rewound) return clear_long(to, bytes);
  check(to, bytes, ACCESS_WRITE);
  return REAL(memset)(to, value, bytes);
}
