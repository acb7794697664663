// Waits for as many tenths of a second as the input's second byte says, in the way of its first.
#include "../cases/check.h"

#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>

static long milliseconds(clockid_t clock) {
  struct timespec now;
  CHECK(clock_gettime(clock, &now) == 0);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void ignore(int number) {}

static void wait_for(int way, long ms) {
  const struct timespec span = {ms / 1000, ms % 1000 * 1000000};
  int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  if (way == 's') CHECK(nanosleep(&span, NULL) == 0);
  if (way == 'p') CHECK(poll(NULL, 0, ms) == 0);
  for (long left = way == 'm' ? ms : 0; left > 0; left -= 50) usleep(50000);
  if (way == 't') {
    CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value = span}, NULL) == 0);
    CHECK(read(timer, &(uint64_t){0}, 8) == 8);
  } else if (way == 'a') {
    signal(SIGALRM, ignore);
    CHECK(
        !setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, 0));
    CHECK(pause() == -1);
  }
}

int main(int argc, char **argv) {
  unsigned char input[2] = {0};
  struct stat made;
  read_input(argv[1], input, sizeof input);
  long ms = input[1] * 100L, start = milliseconds(CLOCK_MONOTONIC);
  time_t end = time(NULL) + ms / 1000;
  wait_for(input[0], ms);
  CHECK(milliseconds(CLOCK_MONOTONIC) - start >= ms && time(NULL) >= end);
  CHECK(fstat(fileno(tmpfile()), &made) == 0 && made.st_mtime >= end);
  return 0;
}
