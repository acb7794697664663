// A thread in epoll_wait since before the input wakes for an eventfd, a socket, a timer and a
// signal. flags: -pthread stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

enum { EVENT, SOCKET, TIMER, SIGNAL, SOURCES };
static int sources[SOURCES], loop, heard = -1;
static sem_t has_heard;

static void *listen_to_all(void *unused) {
  for (;;) {
    struct epoll_event event;
    char buffer[sizeof(struct signalfd_siginfo)];
    CHECK(epoll_wait(loop, &event, 1, 60000) == 1);
    heard = event.data.u32;
    CHECK(read(sources[heard], buffer, sizeof buffer) > 0 && sem_post(&has_heard) == 0);
  }
}

int main(int argc, char **argv) {
  int pair[2];
  sigset_t set;
  pthread_t thread;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  sources[EVENT] = eventfd(0, 0);
  sources[SOCKET] = pair[0];
  sources[TIMER] = timerfd_create(CLOCK_MONOTONIC, 0);
  sources[SIGNAL] = signalfd(-1, &set, 0);
  loop = epoll_create1(0);
  for (int i = 0; i < SOURCES; i++)
    CHECK(!epoll_ctl(loop, EPOLL_CTL_ADD, sources[i],
                     &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = i}}));
  CHECK(sem_init(&has_heard, 0, 0) == 0 && pthread_create(&thread, NULL, listen_to_all, NULL) == 0);
  usleep(100);
  int first = first_byte(argv[1]);
  for (int i = first; i < first + 2 * SOURCES; i++) {
    const struct itimerspec soon = {.it_value.tv_nsec = 300000};
    if (i % SOURCES == EVENT) CHECK(eventfd_write(sources[EVENT], 1) == 0);
    if (i % SOURCES == SOCKET) CHECK(write(pair[1], "x", 1) == 1);
    if (i % SOURCES == TIMER) CHECK(timerfd_settime(sources[TIMER], 0, &soon, NULL) == 0);
    if (i % SOURCES == SIGNAL) CHECK(kill(getpid(), SIGUSR1) == 0);
    CHECK(sem_wait(&has_heard) == 0 && heard == i % SOURCES);
  }
  return 0;
}
