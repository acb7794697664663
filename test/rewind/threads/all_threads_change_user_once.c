// libc has every thread repeat setuid. Only the second setuid(0) is privileged, and sets the real
// id.
// user: root
// flags: -pthread
#include "../cases/check.h"

#include <pthread.h>

enum { NOBODY = 65534 };

static void *rest(void *unused) {
  for (;;) pause();
}

int main(int argc, char **argv) {
  pthread_t thread;
  int first = first_byte(argv[1]);
  CHECK(getuid() == 0);
  for (int i = 0; i <= first % 3; i++) CHECK(pthread_create(&thread, NULL, rest, NULL) == 0);
  CHECK(setresuid(NOBODY, NOBODY, 0) == 0);
  CHECK(setuid(0) == 0 && getuid() == NOBODY && geteuid() == 0);
  CHECK(setuid(0) == 0 && getuid() == 0);
  CHECK(setuid(NOBODY) == 0 && setuid(0) == -1 && errno == EPERM);
  return 0;
}
