// Thread ids, TLS, errno, masks, names and rounding modes belong to one thread each.
// flags: -pthread -lm
// stability: rewound
#include "../cases/check.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>

static pthread_barrier_t meeting;
static __thread int own = 7;
static pid_t ids[2];

static void *work(void *argument) {
  long index = (long)argument;
  sigset_t mask;
  char name[16];
  CHECK(own == 7 && fegetround() == FE_TONEAREST);
  sigemptyset(&mask), sigaddset(&mask, SIGUSR1 + 2 * index);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  pthread_setname_np(pthread_self(), index ? "odd" : "even");
  fesetround(index ? FE_UPWARD : FE_DOWNWARD);
  ids[index] = gettid(), own = index, errno = 100 + index;
  pthread_barrier_wait(&meeting);
  CHECK(own == index && errno == 100 + index && fegetround() == (index ? FE_UPWARD : FE_DOWNWARD));
  CHECK(ids[0] != ids[1] && ids[index] == gettid() && gettid() != getpid());
  CHECK(pthread_sigmask(0, NULL, &mask) == 0 && sigismember(&mask, SIGUSR1) == !index);
  CHECK(pthread_getname_np(pthread_self(), name, sizeof name) == 0 &&
        name[0] == (index ? 'o' : 'e'));
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[2];
  first_byte(argv[1]);
  pthread_barrier_init(&meeting, NULL, 2);
  for (long i = 0; i < 2; i++) CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < 2; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  CHECK(own == 7 && fegetround() == FE_TONEAREST && gettid() == getpid());
  return 0;
}
