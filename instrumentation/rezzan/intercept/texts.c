// Regular expressions, locales, and functions that describe something in text.

#include <execinfo.h>
#include <libintl.h>
#include <locale.h>
#include <regex.h>
#include <unistd.h>

#include "rezzan/intercept/table.h"

// clang-format off
CHECKED(char *, setlocale, (int category, const char *name), (category, name), STRING(name))
CHECKED(char *, textdomain, (const char *name), (name), STRING(name))
GIVES_COUNT(size_t, confstr, (int name, char *to, size_t size), (name, to, size), )

// The second is what strerror_r is called without _GNU_SOURCE.
GIVES_TEXT(char *, strerror_r, (int error, char *to, size_t size), (error, to, capacity), size, )
CHECKED(int, __xpg_strerror_r, (int error, char *to, size_t size), (error, to, size),
        STORES(to, size))

CHECKED(char **, backtrace_symbols, (void *const *frames, int count), (frames, count),
        if (count > 0) check_read(frames, count * sizeof *frames))

CHECKED(int, regcomp, (regex_t *compiled, const char *pattern, int flags),
        (compiled, pattern, flags), UPDATES(compiled); check_string(pattern))
CHECKED(void, regfree, (regex_t *compiled), (compiled), UPDATES(compiled))
GIVES_COUNT(size_t, regerror, (int error, const regex_t *compiled, char *to, size_t size),
            (error, compiled, to, size), )
// clang-format on

INTERCEPTOR(int, regexec, const regex_t *compiled, const char *text, size_t count,
            regmatch_t matches[count], int flags) {
  check_read(compiled, sizeof *compiled);
  if (flags & REG_STARTEND) {
    check_read(matches, sizeof *matches);
    if (0 <= matches->rm_so && matches->rm_so < matches->rm_eo)
      check_offered(text + matches->rm_so, matches->rm_eo - matches->rm_so, ACCESS_READ);
  } else {
    check_string(text);
  }
  size_t bytes = compiled->no_sub ? 0 : to_bytes(count, sizeof *matches);
  // With REG_STARTEND the first match is an input too, so this call cannot use a landing.
  size_t room = access_room(matches, bytes);
  int result = REAL(regexec)(compiled, text, count, matches, flags);
  if (result == 0) check_against_room(matches, bytes, room, ACCESS_WRITE);
  return result;
}

// The trace must not hold a frame of ours. So the call that counts is a jump, and one that may
// overflow is tried first.
INTERCEPTOR(int, backtrace, void **frames, int count) {
  size_t bytes = count > 0 ? count * sizeof *frames : 0, room = access_room(frames, bytes);
  if (room < bytes) {
    struct landing trial = landing_divert(frames, room + 2 * sizeof *frames, room);
    size_t found = REAL(backtrace)(trial.start, trial.size / sizeof *frames);
    LANDING_CLOSE(&trial, found ? (found - 1) * sizeof *frames : 0);
  }
  __attribute__((musttail)) return REAL(backtrace)(frames, count);
}
