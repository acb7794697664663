// No alarm or timer is running at start, and a short one fires when armed.
#include "check.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

int main(int argc, char **argv) {
  struct itimerval left, soon = {{0, 0}, {0, 200}}, late = {{0, 0}, {60, 0}};
  struct itimerspec unused;
  CHECK(alarm(0) == 0);
  CHECK(getitimer(ITIMER_PROF, &left) == 0 && !timerisset(&left.it_value));
  CHECK(syscall(SYS_timer_gettime, 0, &unused) == -1 && errno == EINVAL);
  int c = first_byte(argv[1]);
  if (c & 1) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &soon, NULL) == 0);
    CHECK(sigwaitinfo(&set, NULL) == SIGALRM);
  }
  if (c >= 'a') alarm(60);
  if (c & 2) CHECK(setitimer(ITIMER_PROF, &late, NULL) == 0);
  timer_t timer;
  if (c == 0xa7) CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
  return 0;
}
