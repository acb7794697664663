// The printf and wprintf families. Each plain function is its fortified twin with a `level` of 0
// and no `limit`, in glibc as here.

#include <stdio.h>

#include "rezzan/intercept/format.h"
#include "rezzan/intercept/landing.h"
#include "rezzan/intercept/variadic.h"

int __vasprintf_chk(char **, int, const char *, va_list);
int __vdprintf_chk(int, int, const char *, va_list);
int __vfprintf_chk(FILE *, int, const char *, va_list);
int __vfwprintf_chk(FILE *, int, const wchar_t *, va_list);
int __vsnprintf_chk(char *, size_t, int, size_t, const char *, va_list);
int __vswprintf_chk(wchar_t *, size_t, int, size_t, const wchar_t *, va_list);

SPECIALIZED int to_stream(FILE *stream, int level, const char *format, va_list arguments) {
  check_stream(stream);
  format_check(format, arguments);
  return REAL(__vfprintf_chk)(stream, level, format, arguments);
}

SPECIALIZED int to_wide_stream(FILE *stream, int level, const wchar_t *format, va_list arguments) {
  check_stream(stream);
  format_check_wide(format, arguments);
  return REAL(__vfwprintf_chk)(stream, level, format, arguments);
}

SPECIALIZED int to_descriptor(int fd, int level, const char *format, va_list arguments) {
  format_check(format, arguments);
  return REAL(__vdprintf_chk)(fd, level, format, arguments);
}

SPECIALIZED int to_heap(char **result_at, int level, const char *format, va_list arguments) {
  check_write(result_at, sizeof *result_at);
  format_check(format, arguments);
  return REAL(__vasprintf_chk)(result_at, level, format, arguments);
}

enum { DRAFT_BYTES = 1024 };

// The size of a destination says nothing about how much of it is used, and sprintf gives none. So
// the text is drafted here, and judged before it is stored; a long one is then formatted again.
static int to_string(char *to, size_t size, int level, size_t limit, const char *format,
                     va_list arguments) {
  format_check(format, arguments);
  char draft[DRAFT_BYTES];
  size_t draft_size = min_size(size, sizeof draft);
  va_list copy;
  va_copy(copy, arguments);
  int length = REAL(__vsnprintf_chk)(draft, draft_size, level, UNLIMITED, format, copy);
  va_end(copy);
  if (!size) return length;

  // After an error, the text up to it is stored.
  size_t bytes = min_size(size, (length < 0 ? REAL(strlen)(draft) : (size_t)length) + 1);
  check_write(to, bytes);
  if (bytes > limit) __chk_fail();
  if (bytes <= draft_size)
    REAL(memcpy)(to, draft, bytes);
  else if (size == UNLIMITED)  // Unlike snprintf, this copes with sprintf(to, "%s...", to).
    REAL(vsprintf)(to, format, arguments);
  else
    REAL(vsnprintf)(to, size, format, arguments);
  return length;
}

// glibc refuses a size above the limit even if the text is short.
SPECIALIZED int to_sized_string(char *to, size_t size, int level, size_t limit, const char *format,
                                va_list arguments) {
  fortify(to, size, limit, NARROW);
  return to_string(to, size, level, limit, format, arguments);
}

// Its result does not tell the length of a text that was cut.
SPECIALIZED int to_wide_string(wchar_t *to, size_t count, int level, size_t limit,
                               const wchar_t *format, va_list arguments) {
  fortify(to, count, limit, WIDE);
  format_check_wide(format, arguments);
  struct landing landing = landing_open(to, to_bytes(count, WIDE));
  int length = REAL(__vswprintf_chk)(landing.start, landing.size / WIDE, level, UNLIMITED, format,
                                     arguments);
  LANDING_CLOSE(&landing, landing_extent(&landing, WIDE));
  return length;
}

// clang-format off
VARIADIC_PAIR(printf, vprintf, to_stream(stdout, 0, format, arguments),
              const char *format)
VARIADIC_PAIR(__printf_chk, __vprintf_chk, to_stream(stdout, level, format, arguments),
              int level, const char *format)
VARIADIC_PAIR(fprintf, vfprintf, to_stream(stream, 0, format, arguments),
              FILE *stream, const char *format)
VARIADIC_PAIR(__fprintf_chk, __vfprintf_chk, to_stream(stream, level, format, arguments),
              FILE *stream, int level, const char *format)

VARIADIC_PAIR(wprintf, vwprintf, to_wide_stream(stdout, 0, format, arguments),
              const wchar_t *format)
VARIADIC_PAIR(__wprintf_chk, __vwprintf_chk, to_wide_stream(stdout, level, format, arguments),
              int level, const wchar_t *format)
VARIADIC_PAIR(fwprintf, vfwprintf, to_wide_stream(stream, 0, format, arguments),
              FILE *stream, const wchar_t *format)
VARIADIC_PAIR(__fwprintf_chk, __vfwprintf_chk, to_wide_stream(stream, level, format, arguments),
              FILE *stream, int level, const wchar_t *format)

VARIADIC_PAIR(dprintf, vdprintf, to_descriptor(fd, 0, format, arguments),
              int fd, const char *format)
VARIADIC_PAIR(__dprintf_chk, __vdprintf_chk, to_descriptor(fd, level, format, arguments),
              int fd, int level, const char *format)
VARIADIC_PAIR(asprintf, vasprintf, to_heap(result_at, 0, format, arguments),
              char **result_at, const char *format)
VARIADIC_PAIR(__asprintf_chk, __vasprintf_chk, to_heap(result_at, level, format, arguments),
              char **result_at, int level, const char *format)

VARIADIC_PAIR(sprintf, vsprintf, to_string(to, UNLIMITED, 0, UNLIMITED, format, arguments),
              char *to, const char *format)
VARIADIC_PAIR(__sprintf_chk, __vsprintf_chk,
              to_string(to, UNLIMITED, level, limit, format, arguments),
              char *to, int level, size_t limit, const char *format)
VARIADIC_PAIR(snprintf, vsnprintf, to_string(to, size, 0, UNLIMITED, format, arguments),
              char *to, size_t size, const char *format)
VARIADIC_PAIR(__snprintf_chk, __vsnprintf_chk,
              to_sized_string(to, size, level, limit, format, arguments),
              char *to, size_t size, int level, size_t limit, const char *format)
VARIADIC_PAIR(swprintf, vswprintf, to_wide_string(to, count, 0, UNLIMITED, format, arguments),
              wchar_t *to, size_t count, const wchar_t *format)
VARIADIC_PAIR(__swprintf_chk, __vswprintf_chk,
              to_wide_string(to, count, level, limit, format, arguments),
              wchar_t *to, size_t count, int level, size_t limit, const wchar_t *format)
// clang-format on
