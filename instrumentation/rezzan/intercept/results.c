// Assorted functions that hand back a result through the caller's memory.

#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "rezzan/intercept/landing.h"

#define SPLITS_REAL(name, type, part_type)               \
  INTERCEPTOR(type, name, type value, part_type *part) { \
    check_write(part, sizeof *part);                     \
    return REAL(name)(value, part);                      \
  }

SPLITS_REAL(frexpf, float, int)
SPLITS_REAL(frexp, double, int)
SPLITS_REAL(frexpl, long double, int)
SPLITS_REAL(modff, float, float)
SPLITS_REAL(modf, double, double)
SPLITS_REAL(modfl, long double, long double)

#define GIVES_ADDRESS(name)                                                  \
  INTERCEPTOR(int, name, int fd, __SOCKADDR_ARG address, socklen_t *size) {  \
    struct landing landing = landing_open_sized(address.__sockaddr__, size); \
    int result = REAL(name)(fd, (struct sockaddr *)landing.start, size);     \
    LANDING_CLOSE(&landing, result < 0 ? 0 : *size);                         \
    return result;                                                           \
  }

GIVES_ADDRESS(accept)
GIVES_ADDRESS(getpeername)
GIVES_ADDRESS(getsockname)

INTERCEPTOR(size_t, confstr, int name, char *to, size_t size) {
  struct landing landing = landing_open(to, size);
  size_t needed = REAL(confstr)(name, landing.start, landing.size);
  LANDING_CLOSE(&landing, needed);
  return needed;
}

// What strerror_r is called without _GNU_SOURCE.
INTERCEPTOR(int, __xpg_strerror_r, int error, char *to, size_t size) {
  struct landing landing = landing_open(to, size);
  int result = REAL(__xpg_strerror_r)(error, landing.start, landing.size);
  LANDING_CLOSE(&landing, landing_extent(&landing, NARROW));
  return result;
}

INTERCEPTOR(char *, strptime, const char *text, const char *format, struct tm *parts) {
  check_string(format);
  check_write(parts, sizeof *parts);
  char *rest = REAL(strptime)(text, format, parts);
  check_read(text, rest ? rest - text : *format != '\0');
  return rest;
}

INTERCEPTOR(int, regcomp, regex_t *compiled, const char *pattern, int flags) {
  check_write(compiled, sizeof *compiled);
  check_string(pattern);
  return REAL(regcomp)(compiled, pattern, flags);
}

INTERCEPTOR(int, regexec, const regex_t *compiled, const char *text, size_t count,
            regmatch_t matches[count], int flags) {
  if (!(flags & REG_STARTEND)) check_string(text);
  size_t bytes = compiled->no_sub ? 0 : to_bytes(count, sizeof *matches);
  // With REG_STARTEND the first match is an input too, so this call cannot use a landing.
  size_t room = access_room(matches, bytes);
  int result = REAL(regexec)(compiled, text, count, matches, flags);
  if (result == 0) check_against_room(matches, bytes, room, ACCESS_WRITE);
  return result;
}

// libc fills the buffer later, in calls that give no sign of it.
INTERCEPTOR(int, setvbuf, FILE *stream, char *buffer, int mode, size_t size) {
  if (buffer && mode != _IONBF) check_write(buffer, size);
  return REAL(setvbuf)(stream, buffer, mode, size);
}
