// A thread's signal runs on that thread; the process's goes to the one that waits for it.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

static volatile pthread_t handled_by;
static sigset_t awaited;
static sem_t handled;

static void note(int signal) { handled_by = pthread_self(), sem_post(&handled); }

static void *await_signal(void *unused) {
  int signal;
  CHECK(sigwait(&awaited, &signal) == 0 && signal == SIGUSR2);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  sigemptyset(&awaited), sigaddset(&awaited, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &awaited, NULL);
  signal(SIGUSR1, note), sem_init(&handled, 0, 0);
  CHECK(pthread_create(&thread, NULL, await_signal, NULL) == 0);
  first_byte(argv[1]);
  CHECK(!handled_by && pthread_kill(thread, SIGUSR1) == 0 && sem_wait(&handled) == 0);
  CHECK(pthread_equal(handled_by, thread) && kill(getpid(), SIGUSR2) == 0);
  return pthread_join(thread, NULL);
}
