// A blocked signal is delivered inside sigsuspend, and a one-shot handler is gone afterwards.
#include "check.h"
#include "signal_mask.h"

#include <signal.h>

static volatile sig_atomic_t calls;

static void handle(int number, siginfo_t *info, void *context) {
  CHECK(info->si_value.sival_int == 7 && is_blocked(SIGUSR1) && is_blocked(SIGSYS));
  CHECK(sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1) && !is_blocked(SIGUSR2));
  calls++;
}

int main(int argc, char **argv) {
  CHECK(!is_blocked(SIGSYS) && !is_blocked(SIGSEGV));
  int c = first_byte(argv[1]);
  struct sigaction old, action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigset_t set, none;
  sigemptyset(&none);
  sigemptyset(&set);
  sigaddset(&action.sa_mask, SIGSYS);
  sigaddset(&set, SIGUSR1);
  sigaddset(&set, SIGUSR2);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigprocmask(SIG_BLOCK, &set, NULL) == 0);
  CHECK(sigqueue(getpid(), SIGUSR1, (union sigval){7}) == 0 && calls == 0);
  if (c & 1) return 0;
  CHECK(sigsuspend(&none) == -1 && errno == EINTR && calls == 1);
  CHECK(is_blocked(SIGUSR2) && !is_blocked(SIGSYS));
  CHECK(sigaction(SIGUSR1, NULL, &old) == 0 && old.sa_handler == SIG_DFL);
  sigfillset(&set);
  CHECK(sigprocmask(SIG_SETMASK, &set, NULL) == 0 && is_blocked(SIGSEGV));
  CHECK(read(open(argv[1], O_RDONLY), (void *)8, 1) == -1 && errno == EFAULT);
  return 0;
}
