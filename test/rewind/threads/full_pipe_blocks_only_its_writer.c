// One write of more than a pipe holds completes while another thread reads.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>

static char sent[200000], received[sizeof sent];
static int ends[2];

static void *produce(void *unused) {
  CHECK(write(ends[1], sent, sizeof sent) == sizeof sent && close(ends[1]) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  read_input(argv[1], sent + sizeof sent - 100, 100);
  CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, produce, NULL) == 0);
  size_t total = 0;
  for (ssize_t got; (got = read(ends[0], received + total, sizeof received - total)) > 0;)
    total += got;
  CHECK(total == sizeof sent && memcmp(sent, received, total) == 0);
  return pthread_join(thread, NULL);
}
