// The program finds the handler for faults that it has installed, with its own flags.
#include <signal.h>
#include <stddef.h>

static void first(int number) {}
static void second(int number, siginfo_t *info, void *context) {}

int main(void) {
  struct sigaction action = {.sa_sigaction = second, .sa_flags = SA_SIGINFO}, old;
  signal(SIGSEGV, first);
  if (sigaction(SIGSEGV, &action, &old) || old.sa_handler != first || old.sa_flags & SA_SIGINFO)
    return 1;
  if (sigaction(SIGSEGV, &old, &old) || old.sa_sigaction != second || !(old.sa_flags & SA_SIGINFO))
    return 2;
  return raise(SIGSEGV) || signal(SIGSEGV, SIG_DFL) != first;
}
