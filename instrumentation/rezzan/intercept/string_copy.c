// Functions that copy, append or duplicate strings, narrow and wide.

#include <stdlib.h>

#include "rezzan/intercept/intercept.h"

// One call of the family. Counts are in units.
struct copy {
  const char *function;
  void *to;
  const void *from;
  size_t count;  // The most that is taken from the source.
  size_t limit;  // From _FORTIFY_SOURCE.
  size_t unit;
  bool appends;
};

// Writes `total` units at `offset`: `length` from the source, then zeros. Returns the first zero.
SPECIALIZED void *store(struct copy call, size_t offset, size_t length, size_t total) {
  size_t unit = call.unit;
  char *start = (char *)call.to + offset * unit;
  size_t taken = min_size(length + 1, call.count);
  // Appending nothing changes nothing.
  if (length || !call.appends)
    access_check_overlap(call.function, call.to, (offset + min_size(length + 1, total)) * unit,
                         call.from, taken * unit);
  check_write(start, to_bytes(total, unit));
  if (offset + total > call.limit) __chk_fail();
  if (taken == total) {
    REAL(memmove)(start, call.from, total * unit);
  } else {
    REAL(memmove)(start, call.from, length * unit);
    REAL(memset)(start + length * unit, 0, (total - length) * unit);
  }
  return start + length * unit;
}

SPECIALIZED void *copy(struct copy call) {
  size_t length = checked_length(call.from, call.count, call.unit);
  return store(call, 0, length, length + 1);
}

SPECIALIZED void *copy_and_pad(struct copy call) {
  return store(call, 0, checked_length(call.from, call.count, call.unit), call.count);
}

SPECIALIZED void *append(struct copy call) {
  call.appends = true;
  size_t length = checked_length(call.from, call.count, call.unit);
  return store(call, checked_length(call.to, UNLIMITED, call.unit), length, length + 1);
}

enum returns { START, END };

#define COPY_BODY(name, how, returns, count, limit)                                   \
  {                                                                                   \
    void *end = how((struct copy){#name, to, from, count, limit, sizeof *to, false}); \
    return (returns) == END ? end : to;                                               \
  }

// Each of these defines NAME and __NAME_chk.
#define WHOLE_COPY(name, type, how, returns)                                    \
  INTERCEPTOR(type *, name, type *to, const type *from)                         \
  COPY_BODY(name, how, returns, UNLIMITED, UNLIMITED)                           \
  INTERCEPTOR(type *, __##name##_chk, type *to, const type *from, size_t limit) \
  COPY_BODY(name, how, returns, UNLIMITED, limit)

#define COUNTED_COPY(name, type, how, returns)                                                \
  INTERCEPTOR(type *, name, type *to, const type *from, size_t count)                         \
  COPY_BODY(name, how, returns, count, UNLIMITED)                                             \
  INTERCEPTOR(type *, __##name##_chk, type *to, const type *from, size_t count, size_t limit) \
  COPY_BODY(name, how, returns, count, limit)

WHOLE_COPY(strcpy, char, copy, START)
WHOLE_COPY(stpcpy, char, copy, END)
WHOLE_COPY(strcat, char, append, START)
WHOLE_COPY(wcscpy, wchar_t, copy, START)
WHOLE_COPY(wcpcpy, wchar_t, copy, END)
WHOLE_COPY(wcscat, wchar_t, append, START)
COUNTED_COPY(strncpy, char, copy_and_pad, START)
COUNTED_COPY(stpncpy, char, copy_and_pad, END)
COUNTED_COPY(strncat, char, append, START)
COUNTED_COPY(wcsncpy, wchar_t, copy_and_pad, START)
COUNTED_COPY(wcpncpy, wchar_t, copy_and_pad, END)
COUNTED_COPY(wcsncat, wchar_t, append, START)

// Allocates here, since the trace of the block could not follow libc's frames to our caller.
SPECIALIZED void *duplicate(const void *text, size_t count, size_t unit) {
  size_t bytes = checked_length(text, count, unit) * unit;
  char *block = malloc(bytes + unit);
  if (!block) return NULL;
  __builtin_memset(block + bytes, 0, unit);
  return REAL(memcpy)(block, text, bytes);
}

#define DUPLICATES(prefix)                                               \
  INTERCEPTOR(char *, prefix##strdup, const char *text) {                \
    return duplicate(text, UNLIMITED, NARROW);                           \
  }                                                                      \
  INTERCEPTOR(char *, prefix##strndup, const char *text, size_t count) { \
    if (strings_are_strict()) check_string(text);                        \
    return duplicate(text, count, NARROW);                               \
  }

DUPLICATES()
DUPLICATES(__)

INTERCEPTOR(wchar_t *, wcsdup, const wchar_t *text) { return duplicate(text, UNLIMITED, WIDE); }

#if __GLIBC_PREREQ(2, 38)
// strlcpy and strlcat measure the whole source, and store what fits after `offset` units.
SPECIALIZED size_t store_what_fits(char *to, size_t offset, const void *from, size_t count,
                                   size_t unit) {
  size_t length = checked_length(from, UNLIMITED, unit);
  if (offset < count) {
    size_t bytes = min_size(length, count - offset - 1) * unit;
    to += offset * unit;
    check_write(to, bytes + unit);
    REAL(memmove)(to, from, bytes);
    __builtin_memset(to + bytes, 0, unit);
  }
  return offset + length;
}

#define FITTING_COPY(name, type, offset)                                                        \
  INTERCEPTOR(size_t, name, type *to, const type *from, size_t count) {                         \
    return store_what_fits((char *)to, offset, from, count, sizeof *to);                        \
  }                                                                                             \
  INTERCEPTOR(size_t, __##name##_chk, type *to, const type *from, size_t count, size_t limit) { \
    fortify(to, count, limit, sizeof *to);                                                      \
    return store_what_fits((char *)to, offset, from, count, sizeof *to);                        \
  }

FITTING_COPY(strlcpy, char, 0)
FITTING_COPY(wcslcpy, wchar_t, 0)
FITTING_COPY(strlcat, char, checked_length(to, count, NARROW))
FITTING_COPY(wcslcat, wchar_t, checked_length(to, count, WIDE))
#endif
