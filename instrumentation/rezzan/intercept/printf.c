// The printf and wprintf families. Each plain function is its fortified twin with a `level` of 0
// and no `limit`, in glibc as here.

#include <errno.h>
#include <stdio.h>

#include "rezzan/intercept/format.h"
#include "rezzan/intercept/landing.h"
#include "rezzan/intercept/variadic.h"

int __vasprintf_chk(char **, int, const char *, va_list);
int __vdprintf_chk(int, int, const char *, va_list);
int __vfprintf_chk(FILE *, int, const char *, va_list);
int __vfwprintf_chk(FILE *, int, const wchar_t *, va_list);
int __vsnprintf_chk(char *, size_t, int, size_t, const char *, va_list);
int __vsprintf_chk(char *, int, size_t, const char *, va_list);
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

// One call of sprintf, whose size is UNLIMITED, or of snprintf.
struct print {
  size_t size, limit;
  int level;
  const char *format;
};

// Each form treats a destination that is also a source in its own way, and programs rely on it.
static int print_in_place(char *to, const struct print *call, va_list arguments) {
  if (call->size != UNLIMITED)
    return REAL(__vsnprintf_chk)(to, call->size, call->level, UNLIMITED, call->format, arguments);
  if (call->limit == UNLIMITED && !call->level) return REAL(vsprintf)(to, call->format, arguments);
  return REAL(__vsprintf_chk)(to, call->level, call->limit, call->format, arguments);
}

// For a text whose length no draft can tell. So much room is taken to be enough.
enum { AMPLE_BYTES = 1024 * 1024 };

static int print_once(char *to, const struct print *call, va_list arguments) {
  struct landing landing = landing_open_for(to, call->size, min_size(call->size, AMPLE_BYTES));
  if (!landing_is_diverted(&landing)) return print_in_place(to, call, arguments);
  int length = REAL(__vsnprintf_chk)(landing.start, landing.size, call->level, UNLIMITED,
                                     call->format, arguments);
  // After an error, the text up to it is stored.
  size_t bytes = length < 0 ? landing_extent(&landing, NARROW) : (size_t)length + 1;
  landing_deliver(&landing, bytes);
  if (min_size(bytes, call->size) > call->limit) __chk_fail();
  return length;
}

enum { DRAFT_BYTES = 1024 };

// The size of a destination says nothing about how much of it is used, and sprintf gives none. So
// the text is drafted here, and judged before it is stored; a long one is then formatted again.
static int to_string(char *to, const struct print *call, va_list arguments) {
  struct format_facts facts = format_check_for(to, call->format, arguments);
  if (!call->size) return print_in_place(to, call, arguments);
  if (facts.has_handler) return print_once(to, call, arguments);

  char draft[DRAFT_BYTES];
  int errno_for_m = errno;
  va_list copy;
  va_copy(copy, arguments);
  int length = REAL(__vsnprintf_chk)(draft, min_size(call->size, sizeof draft), call->level,
                                     UNLIMITED, call->format, copy);
  va_end(copy);
  size_t bytes = min_size(call->size, (size_t)length + 1);
  check_write(to, bytes);
  if (length >= 0 && bytes <= min_size(min_size(sizeof draft, facts.clearance), call->limit)) {
    REAL(memcpy)(to, draft, bytes);
    return length;
  }
  errno = errno_for_m;
  return length < 0 ? print_once(to, call, arguments) : print_in_place(to, call, arguments);
}

// An snprintf stays one, whatever its size.
#define SIZED min_size(size, UNLIMITED - 1)
#define TO_STRING(size, level, limit) \
  to_string(to, &(struct print){size, limit, level, format}, arguments)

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

VARIADIC_PAIR(sprintf, vsprintf, TO_STRING(UNLIMITED, 0, UNLIMITED),
              char *to, const char *format)
VARIADIC_PAIR(__sprintf_chk, __vsprintf_chk, TO_STRING(UNLIMITED, level, limit),
              char *to, int level, size_t limit, const char *format)
VARIADIC_PAIR(snprintf, vsnprintf, TO_STRING(SIZED, 0, UNLIMITED),
              char *to, size_t size, const char *format)
// glibc refuses a size above the limit even if the text is short.
VARIADIC_PAIR(__snprintf_chk, __vsnprintf_chk,
              (fortify(to, size, limit, NARROW), TO_STRING(SIZED, level, limit)),
              char *to, size_t size, int level, size_t limit, const char *format)
VARIADIC_PAIR(swprintf, vswprintf, to_wide_string(to, count, 0, UNLIMITED, format, arguments),
              wchar_t *to, size_t count, const wchar_t *format)
VARIADIC_PAIR(__swprintf_chk, __vswprintf_chk,
              to_wide_string(to, count, level, limit, format, arguments),
              wchar_t *to, size_t count, int level, size_t limit, const wchar_t *format)
// clang-format on
