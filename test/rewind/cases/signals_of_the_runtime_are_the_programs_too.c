// SIGSYS, SIGSEGV and SIGBUS can be handled and ignored like any other signal, and SIGABRT and
// SIGTSTP can wait.
#include "check.h"

#include <signal.h>

static volatile sig_atomic_t delivered;

static void count(int number, siginfo_t *info, void *context) {
  sigset_t mask;
  CHECK(info->si_signo == number && info->si_pid == getpid());
  CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
  CHECK(sigismember(&mask, number) && !sigismember(&mask, SIGUSR1));
  delivered++;
}

static void try(int number, int c) {
  struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
  sigset_t set, pending;
  siginfo_t info;
  sigemptyset(&set);
  sigaddset(&set, number);
  delivered = 0;
  CHECK(sigpending(&pending) == 0 && !sigismember(&pending, number));
  CHECK(sigaction(number, &action, NULL) == 0 && raise(number) == 0 && delivered == 1);
  CHECK(sigqueue(getpid(), number, (union sigval){0}) == 0 && delivered-- == 2);
  if (number != SIGABRT && number != SIGTSTP) {
    CHECK(signal(number, SIG_IGN) != SIG_ERR && raise(number) == 0 && delivered == 1);
    return;
  }
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && kill(getpid(), number) == 0 && delivered == 1);
  CHECK(sigpending(&pending) == 0 && sigismember(&pending, number));
  if (c & 1) CHECK(sigwaitinfo(&set, &info) == number && info.si_pid == getpid());
  if (c & 2) CHECK(signal(number, SIG_IGN) != SIG_ERR);
  CHECK(sigpending(&pending) == 0 && sigismember(&pending, number) == !(c & 3));
  if (c & 4) CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0 && delivered == (c & 3 ? 1 : 2));
  if (c & 2) CHECK(raise(number) == 0);
}

int main(int argc, char **argv) {
  const int numbers[] = {SIGSYS, SIGSEGV, SIGBUS, SIGABRT, SIGTSTP};
  int c = first_byte(argv[1]);
  for (int i = 0; i < 5; i++) try(numbers[i], c);
  return 0;
}
