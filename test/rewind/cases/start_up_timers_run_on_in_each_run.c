// An alarm, a POSIX timer and a pending signal from before the input are there in every run.
#include "check.h"

#include <signal.h>
#include <time.h>

int main(int argc, char **argv) {
  struct sigevent event = {.sigev_signo = SIGUSR1, .sigev_value.sival_int = 7};
  struct itimerspec left;
  timer_t timer;
  sigset_t set;
  siginfo_t info;
  sigfillset(&set);
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && alarm(100) == 0 && raise(SIGUSR2) == 0);
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 50}, NULL) == 0);
  int c = first_byte(argv[1]);
  CHECK(timer_gettime(timer, &left) == 0 && left.it_value.tv_sec >= 45);
  CHECK(alarm(c & 1) >= 95 && sigwaitinfo(&set, &info) == SIGUSR2);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL) == 0);
  sigdelset(&set, SIGALRM);
  CHECK(sigwaitinfo(&set, &info) == SIGUSR1 && info.si_code == SI_TIMER && info.si_int == 7);
  return c & 2 ? timer_delete(timer) : 0;
}
