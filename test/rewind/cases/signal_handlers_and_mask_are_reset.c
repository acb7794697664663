// Handlers, blocked signals and pending signals do not carry over.
#include "check.h"

#include <signal.h>

static volatile sig_atomic_t delivered;
static void count(int number) { delivered++; }

int main(int argc, char **argv) {
  struct sigaction old, action = {.sa_handler = count};
  sigset_t set;
  CHECK(sigpending(&set) == 0 && !sigismember(&set, SIGUSR1));
  CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && !sigismember(&set, SIGUSR1));
  CHECK(sigaction(SIGUSR2, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
  CHECK(sigaction(SIGUSR1, &action, &old) == 0 && old.sa_handler != count);
  CHECK(raise(SIGUSR1) == 0 && delivered == 1);
  int c = first_byte(argv[1]);
  if (c == 0xa7) signal(SIGUSR2, SIG_IGN);
  if (c & 1) {
    sigfillset(&set);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(kill(getpid(), SIGUSR1) == 0 && delivered == 1);
    CHECK(first_byte(argv[1]) == c);
  }
  return 0;
}
