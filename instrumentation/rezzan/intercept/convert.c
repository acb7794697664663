// Functions that turn text into another encoding, or into a key for sorting.

#include <iconv.h>
#include <locale.h>
#include <stdlib.h>

#include "rezzan/entry.h"
#include "rezzan/intercept/table.h"

#define FAILED ((size_t)-1)

// `stop` is where a conversion ended, or NULL if it took the whole string.
SPECIALIZED void check_converted(const void *start, const void *stop, size_t most, bool failed,
                                 size_t unit) {
  if (stop)
    check_read(start, (const char *)stop - (const char *)start + failed * unit);
  else
    checked_length(start, most, unit);
}

// The body of a function that converts at most `most` units at `*from` into `count` units at `to`,
// or only measures them if `to` is NULL. `call` writes to `landing.start`, at most `capacity`
// units.
#define CONVERT(most, limit, call)                                                    \
  {                                                                                   \
    fortify(to, count, limit, sizeof *to);                                            \
    check_read(from, sizeof *from);                                                   \
    if (state) check_write(state, sizeof *state);                                     \
    const void *start = *from;                                                        \
    struct landing landing = landing_open(to, to ? to_bytes(count, sizeof *to) : 0);  \
    size_t capacity = landing.size / sizeof *to, result = call;                       \
    check_converted(start, to ? *from : NULL, most, result == FAILED, sizeof **from); \
    LANDING_CLOSE(&landing, result == FAILED ? landing_extent(&landing, sizeof *to)   \
                                             : (result + !*from) * sizeof *to);       \
    return result;                                                                    \
  }

#define CONVERT_ANEW(limit, restartable)                                               \
  {                                                                                    \
    mbstate_t fresh = {0}, *state = &fresh;                                            \
    __auto_type from = &text;                                                          \
    CONVERT(UNLIMITED, limit, REAL(restartable)(landing.start, from, capacity, state)) \
  }

// clang-format off
#define STRING_CONVERSIONS(a, b, from_type, to_type)                                               \
  INTERCEPTOR(size_t, a##to##b, to_type *to, const from_type *text, size_t count)                  \
  CONVERT_ANEW(UNLIMITED, a##rto##b)                                                               \
  INTERCEPTOR(size_t, __##a##to##b##_chk, to_type *to, const from_type *text, size_t count,        \
              size_t limit)                                                                        \
  CONVERT_ANEW(limit, a##rto##b)                                                                   \
  INTERCEPTOR(size_t, a##rto##b, to_type *to, const from_type **from, size_t count,                \
              mbstate_t *state)                                                                    \
  CONVERT(UNLIMITED, UNLIMITED, REAL(a##rto##b)(landing.start, from, capacity, state))             \
  INTERCEPTOR(size_t, __##a##rto##b##_chk, to_type *to, const from_type **from, size_t count,      \
              mbstate_t *state, size_t limit)                                                      \
  CONVERT(UNLIMITED, limit, REAL(a##rto##b)(landing.start, from, capacity, state))                 \
  INTERCEPTOR(size_t, a##nrto##b, to_type *to, const from_type **from, size_t most, size_t count,  \
              mbstate_t *state)                                                                    \
  CONVERT(most, UNLIMITED, REAL(a##nrto##b)(landing.start, from, most, capacity, state))           \
  INTERCEPTOR(size_t, __##a##nrto##b##_chk, to_type *to, const from_type **from, size_t most,      \
              size_t count, mbstate_t *state, size_t limit)                                        \
  CONVERT(most, limit, REAL(a##nrto##b)(landing.start, from, most, capacity, state))
// clang-format on

STRING_CONVERSIONS(mbs, wcs, char, wchar_t)
STRING_CONVERSIONS(wcs, mbs, wchar_t, char)

// These are called for each character, mostly close to the end of a buffer, so they have their own
// scratch.
SPECIALIZED int store_character(char *to, const char *encoded, int bytes) {
  if (to && bytes > 0) __rezzan_memcpy(to, encoded, bytes);
  return bytes;
}

INTERCEPTOR(size_t, wcrtomb, char *to, wchar_t character, mbstate_t *state) {
  char encoded[MB_LEN_MAX];
  if (state) check_write(state, sizeof *state);
  return store_character(to, encoded, REAL(wcrtomb)(to ? encoded : NULL, character, state));
}

INTERCEPTOR(int, wctomb, char *to, wchar_t character) {
  char encoded[MB_LEN_MAX];
  return store_character(to, encoded, REAL(wctomb)(to ? encoded : NULL, character));
}

INTERCEPTOR(size_t, iconv, iconv_t converter, char **from, size_t *from_left, char **to,
            size_t *to_left) {
  if (from) check_write(from, sizeof *from);
  if (to) check_write(to, sizeof *to);
  char *input = from ? *from : NULL, *output = to ? *to : NULL;
  if (input) check_write(from_left, sizeof *from_left);
  if (output) check_write(to_left, sizeof *to_left);
  // Tokens are invalid in most encodings, so the call would stop short of them.
  check_offered(input, input ? *from_left : 0, ACCESS_READ);
  size_t room = output ? access_room(output, *to_left) : 0;
  size_t result = REAL(iconv)(converter, from, from_left, to, to_left);
  if (output) check_against_room(output, *to - output, room, ACCESS_WRITE);
  return result;
}

#define COLLATION_KEY(name, type, locale_parameter, locale)                                     \
  INTERCEPTOR(size_t, name, type *to, const type *from, size_t count UNPACK locale_parameter) { \
    checked_length(from, UNLIMITED, sizeof *from);                                              \
    struct landing landing = landing_open(to, to_bytes(count, sizeof *to));                     \
    size_t length = REAL(name)(landing.start, from, landing.size / sizeof *to UNPACK locale);   \
    LANDING_CLOSE(&landing, (length + 1) * sizeof *to);                                         \
    return length;                                                                              \
  }

#define COLLATION_KEYS(name, type)                               \
  COLLATION_KEY(name, type, (), ())                              \
  COLLATION_KEY(name##_l, type, (, locale_t locale), (, locale)) \
  COLLATION_KEY(__##name##_l, type, (, locale_t locale), (, locale))

COLLATION_KEYS(strxfrm, char)
COLLATION_KEYS(wcsxfrm, wchar_t)
