// sigsuspend and its kin run a pending signal's handler under their own mask.
#include "check.h"
#include "signal_mask.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>

static volatile sig_atomic_t calls;

static void handle(int number, siginfo_t *info, void *context) {
  const sigset_t *before = &((ucontext_t *)context)->uc_sigmask;
  CHECK(is_blocked(SIGUSR1) && is_blocked(SIGHUP) && is_blocked(SIGBUS));
  CHECK(!is_blocked(SIGUSR2) && !is_blocked(SIGSEGV));
  CHECK(sigismember(before, SIGUSR2) && sigismember(before, SIGSEGV));
  CHECK(!sigismember(before, SIGHUP) && !sigismember(before, SIGBUS));
  calls++;
}

static sigset_t set_of(int first, int second, int third) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, first);
  sigaddset(&set, second);
  sigaddset(&set, third);
  return set;
}

static void expect_delivery(int result) {
  CHECK(result == -1 && errno == EINTR && calls == 1);
  CHECK(is_blocked(SIGUSR1) && is_blocked(SIGSEGV) && !is_blocked(SIGHUP) && !is_blocked(SIGBUS));
  CHECK(raise(SIGUSR1) == 0 && calls == 1);
  calls = 0;
}

int main(int argc, char **argv) {
  int c = first_byte(argv[1]), ends[2], epoll = epoll_create1(0);
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigset_t usual = set_of(SIGUSR1, SIGUSR2, SIGSEGV), waiting = set_of(SIGHUP, SIGBUS, SIGTERM);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigprocmask(SIG_BLOCK, &usual, NULL) == 0);
  CHECK(pipe(ends) == 0 && raise(SIGUSR1) == 0);

  const struct timespec timeouts[] = {{0, 0}, {5, 0}}, *timeout = c & 2 ? NULL : &timeouts[c & 1];
  struct pollfd readable = {ends[0], POLLIN}, writable = {ends[1], POLLOUT};
  struct epoll_event event;
  CHECK(ppoll(&writable, 1, timeout, &waiting) == 1 && calls == 0);
  CHECK(epoll_pwait(epoll, &event, 1, 0, &waiting) == 0 && calls == 0);
  expect_delivery(sigsuspend(&waiting));
  expect_delivery(ppoll(&readable, 1, timeout, &waiting));
  expect_delivery(pselect(0, NULL, NULL, NULL, timeout, &waiting));
  expect_delivery(epoll_pwait(epoll, &event, 1, c & 2 ? -1 : 5000, &waiting));
  return 0;
}
