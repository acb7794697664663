// A watchdog timer that a harness makes once can be armed and disarmed for each input.
// stability: any
#include "../../rewind/cases/check.h"

#include <signal.h>
#include <time.h>

static volatile unsigned iterations;  // Leaks, so that the harness's own loop is not chosen.

int main(int argc, char **argv) {
  timer_t watchdog;
  CHECK(timer_create(CLOCK_MONOTONIC, NULL, &watchdog) == 0);
  while (__AFL_LOOP(1000)) {
    for (unsigned i = iterations++ % 7; i; i--) getppid();
    if (first_byte(argv[1]) % 4 != 2) continue;
    CHECK(timer_settime(watchdog, 0, &(struct itimerspec){.it_value.tv_sec = 60}, NULL) == 0);
    CHECK(timer_settime(watchdog, 0, &(struct itimerspec){0}, NULL) == 0);
  }
}
