// A timerfd and a signalfd wake an event loop, and a pipe without a reader raises SIGPIPE.
#include "../../rewind/cases/check.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

static volatile sig_atomic_t broken_pipes;

static void count(int signal_number) { broken_pipes++; }

int main(int argc, char **argv) {
  int c = first_byte(argv[1]), loop = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  int signals = signalfd(-1, &wanted, SFD_NONBLOCK), ends[2];
  CHECK(sigprocmask(SIG_BLOCK, &wanted, NULL) == 0);
  struct epoll_event event;
  CHECK(!epoll_ctl(loop, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN, {.fd = timer}}));
  CHECK(!epoll_ctl(loop, EPOLL_CTL_ADD, signals, &(struct epoll_event){EPOLLIN, {.fd = signals}}));

  uint64_t expirations;
  CHECK(timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 20000}, NULL) == 0);
  CHECK(epoll_wait(loop, &event, 1, -1) == 1 && event.data.fd == timer);
  CHECK(read(timer, &expirations, 8) == 8 && expirations == 1);

  struct signalfd_siginfo info;
  CHECK(raise(SIGUSR1) == 0 && epoll_wait(loop, &event, 1, -1) == 1 && event.data.fd == signals);
  if (c & 1) CHECK(read(signals, &info, sizeof info) == sizeof info && info.ssi_signo == SIGUSR1);

  CHECK(signal(SIGPIPE, count) != SIG_ERR && pipe(ends) == 0 && close(ends[0]) == 0);
  CHECK(write(ends[1], "x", 1) == -1 && errno == EPIPE && broken_pipes == 1);
  return 0;
}
