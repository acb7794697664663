// A thread from a constructor is older than the fork server, so stock AFL++ loses it.
// flags: -pthread
// stability: rewound
// stock: fails
#include "../cases/check.h"

#include <pthread.h>

static int questions[2], answers[2];

static void *serve(void *unused) {
  for (unsigned char byte, served = 0; read(questions[0], &byte, 1) == 1; served++)
    CHECK(served == 0 && write(answers[1], &(char){~byte}, 1) == 1);
  return NULL;
}

__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  CHECK(pipe(questions) == 0 && pipe(answers) == 0 &&
        pthread_create(&thread, NULL, serve, NULL) == 0);
}

int main(int argc, char **argv) {
  unsigned char byte = first_byte(argv[1]), answer;
  CHECK(write(questions[1], &byte, 1) == 1 && read(answers[0], &answer, 1) == 1);
  CHECK(answer == (unsigned char)~byte);
  return byte & 1 ? puts("odd") < 0 : 0;
}
