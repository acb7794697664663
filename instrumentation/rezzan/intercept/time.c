// Clocks, timers and dates.

#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <time.h>

#include "rezzan/intercept/table.h"

// The size that callers must provide, and that glibc uses in full for years of four digits.
enum { DATE_BYTES = 26 };

// clang-format off
CHECKED(time_t, time, (time_t *now), (now), if (now) check_write(now, sizeof *now))
CHECKED(int, ftime, (struct timeb *now), (now), UPDATES(now))
CHECKED(clock_t, times, (struct tms *used), (used), FILLS(used))
CHECKED(int, clock_gettime, (clockid_t id, struct timespec *now), (id, now), FILLS(now))
CHECKED(int, clock_getres, (clockid_t id, struct timespec *step), (id, step), FILLS(step))
CHECKED(int, clock_settime, (clockid_t id, const struct timespec *now), (id, now), READS(now))
CHECKED(int, clock_getcpuclockid, (pid_t pid, clockid_t *id), (pid, id), FILLS(id))

CHECKED(int, getitimer, (__itimer_which_t which, struct itimerval *old), (which, old), FILLS(old))
CHECKED(int, setitimer,
        (__itimer_which_t which, const struct itimerval *timer, struct itimerval *old),
        (which, timer, old), READS(timer); FILLS(old))
CHECKED(int, timerfd_gettime, (int fd, struct itimerspec *old), (fd, old), FILLS(old))
CHECKED(int, timerfd_settime,
        (int fd, int flags, const struct itimerspec *timer, struct itimerspec *old),
        (fd, flags, timer, old), READS(timer); FILLS(old))

#define SPLITS_TIME(name)                                                                          \
  CHECKED(struct tm *, name, (const time_t *moment), (moment), check_read(moment, sizeof *moment)) \
  CHECKED(struct tm *, name##_r, (const time_t *moment, struct tm *parts), (moment, parts),        \
          check_read(moment, sizeof *moment); check_write(parts, sizeof *parts))

SPLITS_TIME(gmtime)
SPLITS_TIME(localtime)

CHECKED(time_t, mktime, (struct tm *parts), (parts), check_write(parts, sizeof *parts))
CHECKED(time_t, timegm, (struct tm *parts), (parts), check_write(parts, sizeof *parts))
CHECKED(char *, ctime, (const time_t *moment), (moment), READS(moment))
CHECKED(char *, asctime, (const struct tm *parts), (parts), READS(parts))
GIVES_TEXT(char *, ctime_r, (const time_t *moment, char *to), (moment, to), DATE_BYTES,
           READS(moment))
GIVES_TEXT(char *, asctime_r, (const struct tm *parts, char *to), (parts, to), DATE_BYTES,
           READS(parts))
CHECKED(size_t, strftime, (char *to, size_t size, const char *format, const struct tm *parts),
        (to, size, format, parts), check_string(format); STORES(to, size))
// clang-format on

INTERCEPTOR(char *, strptime, const char *text, const char *format, struct tm *parts) {
  check_string(format);
  UPDATES(parts);
  char *rest = REAL(strptime)(text, format, parts);
  check_string_start(text, rest ? rest - text : *format != '\0', NARROW);
  return rest;
}
