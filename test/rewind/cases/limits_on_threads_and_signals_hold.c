// A sandbox may set these limits to zero. Root is exempt from the one on threads.
// flags: -pthread
// mode: fork-ok
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

enum { NOBODY = 65534 };

static void forbid(int resource) { CHECK(setrlimit(resource, &(struct rlimit){0, 0}) == 0); }

static void *idle(void *unused) { return NULL; }

int main(int argc, char **argv) {
  pthread_t thread;
  timer_t timer;
  sigset_t all;
  CHECK(sigfillset(&all) == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  switch (first_byte(argv[1])) {
    case 'a':
      if (getuid() == 0 && setuid(NOBODY) != 0) break;
      forbid(RLIMIT_NPROC);
      CHECK(pthread_create(&thread, NULL, idle, NULL) == EAGAIN);
      break;
    case 'b':
      forbid(RLIMIT_SIGPENDING);
      CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == -1 && errno == EAGAIN);
      break;
    case 'c':
      forbid(RLIMIT_SIGPENDING);
      CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == -1 && errno == EAGAIN);
      break;
    default: CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == 0);
  }
  return 0;
}
