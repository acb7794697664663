// Functions that measure, search or split strings, narrow and wide. A search reads as far as its
// match, so that it may run on a buffer without a terminator.

#include <strings.h>

#include "rezzan/intercept/cmplog.h"
#include "rezzan/intercept/intercept.h"
#include "rezzan/intercept/libfuzzer.h"

INTERCEPTOR(size_t, strlen, const char *text) { return check_string(text); }

INTERCEPTOR(size_t, wcslen, const wchar_t *text) { return check_wide_string(text); }

INTERCEPTOR(size_t, strnlen, const char *text, size_t limit) {
  if (cmplog_is_recording()) return REAL(strnlen)(text, limit);
  return checked_length(text, limit, NARROW);
}

INTERCEPTOR(size_t, wcsnlen, const wchar_t *text, size_t limit) {
  return checked_length(text, limit, WIDE);
}

SPECIALIZED char *find_or_end(const char *text, int wanted) {
  char *stop = REAL(strchrnul)(text, wanted);
  check_string_start(text, stop - text + 1, NARROW);
  return stop;
}

SPECIALIZED char *find(const char *text, int wanted) {
  char *stop = find_or_end(text, wanted);
  return *stop == (char)wanted ? stop : NULL;
}

SPECIALIZED char *find_last(const char *text, int wanted) {
  return REAL(memrchr)(text, wanted, check_string(text) + 1);
}

INTERCEPTOR(char *, strchrnul, const char *text, int wanted) { return find_or_end(text, wanted); }
INTERCEPTOR(char *, strchr, const char *text, int wanted) { return find(text, wanted); }
INTERCEPTOR(char *, index, const char *text, int wanted) { return find(text, wanted); }
INTERCEPTOR(char *, strrchr, const char *text, int wanted) { return find_last(text, wanted); }
INTERCEPTOR(char *, rindex, const char *text, int wanted) { return find_last(text, wanted); }

INTERCEPTOR(wchar_t *, wcschr, const wchar_t *text, wchar_t wanted) {
  check_read(text, WIDE);
  wchar_t *stop = REAL(wcschrnul)(text, wanted);
  check_string_start(text, stop - text + 1, WIDE);
  return *stop == wanted ? stop : NULL;
}

INTERCEPTOR(wchar_t *, wcsrchr, const wchar_t *text, wchar_t wanted) {
  check_wide_string(text);
  return REAL(wcsrchr)(text, wanted);
}

SPECIALIZED void *check_substring_search(const void *text, const void *part, void *found,
                                         size_t unit) {
  size_t part_bytes = checked_length(part, UNLIMITED, unit) * unit;
  if (found && !strings_are_strict())
    check_read(text, (const char *)found - (const char *)text + part_bytes);
  else
    checked_length(text, UNLIMITED, unit);
  return found;
}

INTERCEPTOR(char *, strstr, const char *text, const char *part) {
  char *found = check_substring_search(text, part, REAL(strstr)(text, part), NARROW);
  return TELL_LIBFUZZER(strstr, found, text, part);
}

INTERCEPTOR(char *, strcasestr, const char *text, const char *part) {
  char *found = check_substring_search(text, part, REAL(strcasestr)(text, part), NARROW);
  return TELL_LIBFUZZER(strcasestr, found, text, part);
}

INTERCEPTOR(wchar_t *, wcsstr, const wchar_t *text, const wchar_t *part) {
  return check_substring_search(text, part, REAL(wcsstr)(text, part), WIDE);
}

enum span { INSIDE_SET, OUTSIDE_SET };

SPECIALIZED size_t span(const void *text, enum span kind, const void *set, size_t unit) {
  checked_length(set, UNLIMITED, unit);
  size_t length;
  if (kind == INSIDE_SET)
    length = unit == NARROW ? REAL(strspn)(text, set) : REAL(wcsspn)(text, set);
  else
    length = unit == NARROW ? REAL(strcspn)(text, set) : REAL(wcscspn)(text, set);
  check_string_start(text, length + 1, unit);
  return length;
}

SPECIALIZED void *find_any(const void *text, const void *set, size_t unit) {
  size_t length = span(text, OUTSIDE_SET, set, unit);
  return unit_at(text, length, unit) ? (char *)text + length * unit : NULL;
}

#define SET_SEARCHES(prefix, type)                                       \
  INTERCEPTOR(size_t, prefix##spn, const type *text, const type *set) {  \
    return span(text, INSIDE_SET, set, sizeof *text);                    \
  }                                                                      \
  INTERCEPTOR(size_t, prefix##cspn, const type *text, const type *set) { \
    return span(text, OUTSIDE_SET, set, sizeof *text);                   \
  }                                                                      \
  INTERCEPTOR(type *, prefix##pbrk, const type *text, const type *set) { \
    return find_any(text, set, sizeof *text);                            \
  }

SET_SEARCHES(str, char)
SET_SEARCHES(wcs, wchar_t)

// Judged beforehand: the terminator that the call writes could destroy a token.
SPECIALIZED void check_next_token(const char *text, const void *separators, size_t unit) {
  if (!text) return;
  size_t skipped = span(text, INSIDE_SET, separators, unit);
  span(text + skipped * unit, OUTSIDE_SET, separators, unit);
}

SPECIALIZED char *next_token(char *text, const char *separators, char **rest) {
  check_write(rest, sizeof *rest);
  check_next_token(text ?: *rest, separators, NARROW);
  return REAL(strtok_r)(text, separators, rest);
}

INTERCEPTOR(char *, strtok_r, char *text, const char *separators, char **rest) {
  return next_token(text, separators, rest);
}

INTERCEPTOR(char *, strtok, char *text, const char *separators) {
  static char *rest;
  return next_token(text, separators, &rest);
}

INTERCEPTOR(wchar_t *, wcstok, wchar_t *text, const wchar_t *separators, wchar_t **rest) {
  check_write(rest, sizeof *rest);
  check_next_token((const char *)(text ?: *rest), separators, WIDE);
  return REAL(wcstok)(text, separators, rest);
}

INTERCEPTOR(char *, strsep, char **rest, const char *separators) {
  check_write(rest, sizeof *rest);
  if (*rest) span(*rest, OUTSIDE_SET, separators, NARROW);
  return REAL(strsep)(rest, separators);
}
