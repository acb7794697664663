// Opening a FIFO waits for its other end, and flock for the lock's holder.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <sys/file.h>

static char fifo[64], guarded[64];
static int is_released;

static void *write_when_allowed(void *byte) {
  int lock = open(guarded, O_RDWR);
  CHECK(flock(lock, LOCK_EX) == 0 && is_released);
  int fd = open(fifo, O_WRONLY);
  CHECK(write(fd, byte, 1) == 1 && close(fd) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  unsigned char sent = first_byte(argv[1]), received;
  pthread_t thread;
  snprintf(fifo, sizeof fifo, "fifo-%d", getpid());
  snprintf(guarded, sizeof guarded, "lock-%d", getpid());
  int lock = open(guarded, O_RDWR | O_CREAT, 0600);
  CHECK(mkfifo(fifo, 0600) == 0 && flock(lock, LOCK_EX) == 0);
  CHECK(pthread_create(&thread, NULL, write_when_allowed, &sent) == 0);
  if (sent & 1) usleep(200);
  is_released = 1;
  CHECK(close(lock) == 0);
  if (sent & 2) usleep(200);
  int fd = open(fifo, O_RDONLY);
  CHECK(read(fd, &received, 1) == 1 && received == sent && read(fd, &received, 1) == 0);
  CHECK(unlink(fifo) == 0 && unlink(guarded) == 0);
  return pthread_join(thread, NULL);
}
