// Functions that parse numbers. They read up to the first character that is not part of one.

// With _GNU_SOURCE, glibc 2.38 would give our definitions the names of its C23 variants.
#undef _GNU_SOURCE
#define _DEFAULT_SOURCE

#include <inttypes.h>
#include <stdlib.h>

#include "rezzan/intercept/intercept.h"

// `stop` is NULL if the base was invalid, and `text` if there was no number.
SPECIALIZED void check_parsed(const void *text, const void *stop, size_t unit) {
  if (!stop) return;
  size_t length = ((const char *)stop - (const char *)text) / unit;
  if (!length) {
    for (wchar_t c; (c = unit_at(text, length, unit)) == ' ' || (c >= '\t' && c <= '\r');) length++;
    length += unit_at(text, length, unit) == '-' || unit_at(text, length, unit) == '+';
  }
  check_string_start(text, length + 1, unit);
}

// The body of a function with the parameter `text`. `call` stores where it ended in `stop`.
#define PARSE(character, end, call)           \
  {                                           \
    character *stop = NULL, **result = (end); \
    __auto_type value = call;                 \
    check_parsed(text, stop, sizeof *text);   \
    if (result && stop) {                     \
      check_write(result, sizeof *result);    \
      *result = stop;                         \
    }                                         \
    return value;                             \
  }

#define INTEGER_PARSER(type, name, character)                               \
  INTERCEPTOR(type, name, const character *text, character **end, int base) \
  PARSE(character, end, REAL(name)(text, &stop, base))

#define REAL_PARSER(type, name, character)                        \
  INTERCEPTOR(type, name, const character *text, character **end) \
  PARSE(character, end, REAL(name)(text, &stop))

#define SHORT_PARSER(type, name, call) \
  INTERCEPTOR(type, name, const char *text) PARSE(char, NULL, (type)call)

#define INTEGER_PARSERS(prefix, character)                     \
  INTEGER_PARSER(long, prefix##tol, character)                 \
  INTEGER_PARSER(long long, prefix##toll, character)           \
  INTEGER_PARSER(intmax_t, prefix##toimax, character)          \
  INTEGER_PARSER(unsigned long, prefix##toul, character)       \
  INTEGER_PARSER(unsigned long long, prefix##toull, character) \
  INTEGER_PARSER(uintmax_t, prefix##toumax, character)

INTEGER_PARSERS(str, char)
INTEGER_PARSERS(wcs, wchar_t)
#if __GLIBC_PREREQ(2, 38)
INTEGER_PARSERS(__isoc23_str, char)
INTEGER_PARSERS(__isoc23_wcs, wchar_t)
#endif
REAL_PARSER(float, strtof, char)
REAL_PARSER(double, strtod, char)
REAL_PARSER(long double, strtold, char)
REAL_PARSER(float, wcstof, wchar_t)
REAL_PARSER(double, wcstod, wchar_t)
REAL_PARSER(long double, wcstold, wchar_t)
SHORT_PARSER(int, atoi, REAL(strtol)(text, &stop, 10))
SHORT_PARSER(long, atol, REAL(strtol)(text, &stop, 10))
SHORT_PARSER(long long, atoll, REAL(strtoll)(text, &stop, 10))
SHORT_PARSER(double, atof, REAL(strtod)(text, &stop))
