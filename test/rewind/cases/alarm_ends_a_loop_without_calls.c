// Timers on the wall clock and on processor time interrupt code that never enters the kernel.
// stability: any
#include "check.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t caught;

static void note(int number) { caught = number; }

int main(int argc, char **argv) {
  int uses_processor_time = first_byte(argv[1]) == 0xa7;
  volatile double sum = 0.5;
  CHECK(signal(SIGALRM, note) != SIG_ERR && signal(SIGPROF, note) != SIG_ERR);
  CHECK(setitimer(uses_processor_time ? ITIMER_PROF : ITIMER_REAL,
                  &(struct itimerval){.it_value.tv_usec = 500}, NULL) == 0);
  while (!caught) sum = sum * 2 - 0.5;
  CHECK(sum == 0.5 && caught == (uses_processor_time ? SIGPROF : SIGALRM));
  return 0;
}
