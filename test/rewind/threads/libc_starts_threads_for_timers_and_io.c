// SIGEV_THREAD timers and POSIX asynchronous I/O run on threads of libc's own.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <aio.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

static sem_t has_expired;
static pid_t notified_on;

static void expire(union sigval value) {
  notified_on = gettid();
  sem_post(value.sival_ptr);
}

int main(int argc, char **argv) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_notify_function = expire,
                           .sigev_value.sival_ptr = &has_expired};
  timer_t timer;
  CHECK(sem_init(&has_expired, 0, 0) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  unsigned char byte = 0;
  struct aiocb request = {.aio_fildes = open(argv[1], O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
  CHECK(aio_read(&request) == 0 && aio_suspend(&(const struct aiocb *){&request}, 1, NULL) == 0);
  CHECK(aio_return(&request) >= 0 && byte == first_byte(argv[1]));
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000000}, NULL) == 0);
  CHECK(sem_wait(&has_expired) == 0 && notified_on != getpid());
  return timer_delete(timer);
}
