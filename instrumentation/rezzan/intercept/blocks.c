// Functions on blocks of bytes or wide characters.

#include <stdlib.h>
#include <strings.h>

#include "rezzan/entry.h"
#include "rezzan/intercept/cmplog.h"
#include "rezzan/intercept/intercept.h"
#include "rezzan/intercept/libfuzzer.h"

SPECIALIZED void *copy(void *to, const void *from, size_t count, size_t limit, size_t unit) {
  fortify(to, count, limit, unit);
  return __rezzan_memcpy(to, from, to_bytes(count, unit));
}

SPECIALIZED void *move(void *to, const void *from, size_t count, size_t limit, size_t unit) {
  fortify(to, count, limit, unit);
  return __rezzan_memmove(to, from, to_bytes(count, unit));
}

INTERCEPTOR(void *, memcpy, void *to, const void *from, size_t bytes) {
  if (cmplog_is_recording()) return REAL(memcpy)(to, from, bytes);
  return copy(to, from, bytes, UNLIMITED, NARROW);
}

INTERCEPTOR(void *, __memcpy_chk, void *to, const void *from, size_t bytes, size_t limit) {
  return copy(to, from, bytes, limit, NARROW);
}

// Defines NAME and __NAME_chk, which return `to` advanced by `advance` times the count.
#define TRANSFER(name, type, how, advance)                                                      \
  INTERCEPTOR(type *, name, type *to, const type *from, size_t count) {                         \
    return (type *)how(to, from, count, UNLIMITED, sizeof *to) + (advance)*count;               \
  }                                                                                             \
  INTERCEPTOR(type *, __##name##_chk, type *to, const type *from, size_t count, size_t limit) { \
    return (type *)how(to, from, count, limit, sizeof *to) + (advance)*count;                   \
  }

TRANSFER(mempcpy, void, copy, 1)
TRANSFER(memmove, void, move, 0)
TRANSFER(wmemcpy, wchar_t, copy, 0)
TRANSFER(wmempcpy, wchar_t, copy, 1)
TRANSFER(wmemmove, wchar_t, move, 0)

INTERCEPTOR(void, bcopy, const void *from, void *to, size_t bytes) {
  __rezzan_memmove(to, from, bytes);
}

INTERCEPTOR(void *, memccpy, void *to, const void *from, int stop, size_t limit) {
  const char *last = REAL(memchr)(from, stop, limit);
  size_t bytes = last ? (size_t)(last - (const char *)from) + 1 : limit;
  __rezzan_memcpy(to, from, bytes);
  return last ? (char *)to + bytes : NULL;
}

#define FILL(name)                                                                       \
  INTERCEPTOR(void *, name, void *to, int value, size_t bytes) {                         \
    return __rezzan_memset(to, value, bytes);                                            \
  }                                                                                      \
  INTERCEPTOR(void *, __##name##_chk, void *to, int value, size_t bytes, size_t limit) { \
    fortify(to, bytes, limit, NARROW);                                                   \
    return __rezzan_memset(to, value, bytes);                                            \
  }

FILL(memset)
#if __GLIBC_PREREQ(2, 43)
FILL(memset_explicit)
#endif

INTERCEPTOR(void, bzero, void *to, size_t bytes) { __rezzan_memset(to, 0, bytes); }

INTERCEPTOR(void, __bzero, void *to, size_t bytes) { __rezzan_memset(to, 0, bytes); }

INTERCEPTOR(void, explicit_bzero, void *to, size_t bytes) { __rezzan_memset(to, 0, bytes); }

INTERCEPTOR(void, __explicit_bzero_chk, void *to, size_t bytes, size_t limit) {
  fortify(to, bytes, limit, NARROW);
  __rezzan_memset(to, 0, bytes);
}

SPECIALIZED wchar_t *fill_wide(wchar_t *to, wchar_t value, size_t count, size_t limit) {
  fortify(to, count, limit, WIDE);
  check_write(to, to_bytes(count, WIDE));
  return REAL(wmemset)(to, value, count);
}

INTERCEPTOR(wchar_t *, wmemset, wchar_t *to, wchar_t value, size_t count) {
  return fill_wide(to, value, count, UNLIMITED);
}

INTERCEPTOR(wchar_t *, __wmemset_chk, wchar_t *to, wchar_t value, size_t count, size_t limit) {
  return fill_wide(to, value, count, limit);
}

__attribute__((noinline)) static size_t deciding_bytes(const char *left, const char *right,
                                                       size_t bytes) {
  size_t same = 0;
  while (same < bytes && left[same] == right[same]) same++;
  return min_size(same + 1, bytes);
}

// Unlike a string comparison, these may read all of both blocks however early they differ.
#define COMPARES(name)                                                                           \
  INTERCEPTOR(int, name, const void *left, const void *right, size_t bytes) {                    \
    size_t judged =                                                                              \
        __builtin_expect(options.strict_memcmp, 1) ? bytes : deciding_bytes(left, right, bytes); \
    check_both(left, right, judged);                                                             \
    return TELL_LIBFUZZER(memcmp, REAL(name)(left, right, judged), left, right, bytes);          \
  }

COMPARES(memcmp)
COMPARES(bcmp)
#if __GLIBC_PREREQ(2, 35)
COMPARES(__memcmpeq)
#endif

INTERCEPTOR(int, wmemcmp, const wchar_t *left, const wchar_t *right, size_t count) {
  check_both(left, right, to_bytes(count, WIDE));
  return REAL(wmemcmp)(left, right, count);
}

SPECIALIZED void check_search(const void *block, size_t count, const void *found, size_t unit) {
  if (found)
    check_read_through(block, found, unit);
  else
    check_read(block, to_bytes(count, unit));
}

INTERCEPTOR(void *, memchr, const void *block, int value, size_t bytes) {
  void *found = REAL(memchr)(block, value, bytes);
  check_search(block, bytes, found, NARROW);
  return found;
}

INTERCEPTOR(wchar_t *, wmemchr, const wchar_t *block, wchar_t value, size_t count) {
  wchar_t *found = REAL(wmemchr)(block, value, count);
  check_search(block, count, found, WIDE);
  return found;
}

INTERCEPTOR(void *, rawmemchr, const void *block, int value) {
  void *found = REAL(rawmemchr)(block, value);
  check_read_through(block, found, NARROW);
  return found;
}

// These two may look at any part of their blocks.

INTERCEPTOR(void *, memrchr, const void *block, int value, size_t bytes) {
  check_read(block, bytes);
  return REAL(memrchr)(block, value, bytes);
}

INTERCEPTOR(void *, memmem, const void *block, size_t bytes, const void *part, size_t part_bytes) {
  check_read(block, bytes);
  check_read(part, part_bytes);
  return TELL_LIBFUZZER(memmem, REAL(memmem)(block, bytes, part, part_bytes), block, bytes, part,
                        part_bytes);
}

// libc moves the elements, and the comparison need not read all of one.
SPECIALIZED void check_sorted_array(void *array, size_t count, size_t size) {
  if (count > 1) check_write(array, to_bytes(count, size));
}

INTERCEPTOR(void, qsort, void *array, size_t count, size_t size, __compar_fn_t compare) {
  check_sorted_array(array, count, size);
  REAL(qsort)(array, count, size, compare);
}

INTERCEPTOR(void, qsort_r, void *array, size_t count, size_t size, __compar_d_fn_t compare,
            void *context) {
  check_sorted_array(array, count, size);
  REAL(qsort_r)(array, count, size, compare, context);
}
