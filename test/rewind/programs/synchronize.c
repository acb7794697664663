// Random sequences of synchronization calls, for comparing the scheduler with the kernel.
//
// The input is the seed. In each round every thread takes random steps, and a barrier ends the
// round. Steps that give never wait, and a round takes only what its steps give, so every schedule
// finishes. The output holds only what all schedules must agree on: each thread's results, and the
// totals. What no schedule may see aborts.
#include "../cases/check.h"

#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <time.h>

enum { MOST_THREADS = 5, ROUNDS = 3, STEPS = 12, LOCKS = 4 };
enum channel { SEMAPHORE, CONDITION, PIPE, EVENT, SIGNAL, FUTEX, CHANNELS };

struct actor {
  pthread_t thread;
  uint64_t random;
  long results[ROUNDS * STEPS];
};

static struct actor actors[MOST_THREADS];
static int actor_count, first_channel, pipe_ends[2], event;
static pthread_barrier_t barrier;
static pthread_mutex_t locks[LOCKS], queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_queued = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static sem_t semaphore;
static sigset_t awaited;
static long guarded[LOCKS + 1], queued;
static atomic_int tokens;
static atomic_long taken[CHANNELS], leaders, handled;

static unsigned below(struct actor *actor, unsigned limit) {
  actor->random = actor->random * 6364136223846793005 + 1442695040888963407;
  return (actor->random >> 33) % limit;
}

static long outcome(long result) { return result < 0 ? -errno : result; }

static long futex(void *word, int operation, int value, const void *timeout, void *other,
                  int last) {
  return outcome(syscall(SYS_futex, word, operation, value, timeout, other, last));
}

static void give(enum channel channel, int value) {
  switch (channel) {
    case SEMAPHORE: CHECK(sem_post(&semaphore) == 0); break;
    case CONDITION:
      pthread_mutex_lock(&queue_lock);
      queued++;
      (value & 1 ? pthread_cond_signal : pthread_cond_broadcast)(&is_queued);
      pthread_mutex_unlock(&queue_lock);
      break;
    case PIPE: CHECK(write(pipe_ends[1], &value, sizeof value) == sizeof value); break;
    case EVENT: CHECK(eventfd_write(event, 1) == 0); break;
    case SIGNAL: CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){value}) == 0); break;
    default: tokens++; CHECK(futex(&tokens, FUTEX_WAKE_PRIVATE, MOST_THREADS, 0, 0, 0) >= 0);
  }
}

static void take_token(void) {
  for (int seen = tokens; !seen || !atomic_compare_exchange_weak(&tokens, &seen, seen - 1);) {
    if (seen) continue;
    long result = futex(&tokens, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
    CHECK(result == 0 || result == -EAGAIN);
    seen = tokens;
  }
}

static void take(enum channel channel) {
  int value = 1;
  eventfd_t count;
  siginfo_t info;
  switch (channel) {
    case SEMAPHORE: CHECK(sem_wait(&semaphore) == 0); break;
    case CONDITION:
      pthread_mutex_lock(&queue_lock);
      while (!queued) pthread_cond_wait(&is_queued, &queue_lock);
      queued--;
      pthread_mutex_unlock(&queue_lock);
      break;
    case PIPE: CHECK(read(pipe_ends[0], &value, sizeof value) == sizeof value); break;
    case EVENT: CHECK(eventfd_read(event, &count) == 0 && count == 1); break;
    case SIGNAL:
      // Another waiter may take the signal that woke this one.
      while (sigwaitinfo(&awaited, &info) != SIGRTMIN) CHECK(errno == EINTR);
      value = info.si_int;
      break;
    default: take_token();
  }
  taken[channel] += value;
}

static void linger(struct actor *actor) {
  switch (below(actor, 4)) {
    case 0: sched_yield(); break;
    case 1: usleep(below(actor, 100)); break;
    case 2: poll(NULL, 0, 0); break;
  }
}

static long add_under_lock(struct actor *actor) {
  unsigned which = below(actor, LOCKS + 1);
  CHECK(0 == (which < LOCKS ? pthread_mutex_lock(&locks[which]) : pthread_rwlock_wrlock(&table)));
  long again = which < LOCKS ? pthread_mutex_trylock(&locks[which]) : pthread_rwlock_rdlock(&table);
  if (!again) pthread_mutex_unlock(&locks[which]);
  long before = guarded[which];
  linger(actor);
  guarded[which] = before + below(actor, 1000);
  CHECK(0 == (which < LOCKS ? pthread_mutex_unlock(&locks[which]) : pthread_rwlock_unlock(&table)));
  return again;
}

// Nobody else knows these words, so the kernel's answer depends on the arguments alone.
static long use_private_futex(struct actor *actor) {
  const int operations[] = {FUTEX_WAIT,        FUTEX_WAKE,      FUTEX_REQUEUE,
                            FUTEX_CMP_REQUEUE, FUTEX_WAKE_OP,   FUTEX_LOCK_PI,
                            FUTEX_TRYLOCK_PI,  FUTEX_UNLOCK_PI, FUTEX_WAIT_BITSET,
                            FUTEX_WAKE_BITSET, FUTEX_FD};
  int operation = operations[below(actor, sizeof operations / sizeof *operations)];
  int own = gettid(), words[2] = {below(actor, 2) ? own : 0, below(actor, 8)};
  struct timespec brief = {0, below(actor, 8) ? below(actor, 50000) : -1};
  int is_timed =
      operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_LOCK_PI;
  int last = operation != FUTEX_WAKE_OP
                 ? below(actor, 2)
                 : FUTEX_OP(below(actor, 6), below(actor, 8), below(actor, 7), below(actor, 8));
  long result = futex((char *)words + !below(actor, 12), operation | FUTEX_PRIVATE_FLAG,
                      below(actor, 2), is_timed ? &brief : NULL, &words[1], last);
  return ((result * 100 + operation) * 10 + (words[0] == own)) * 100 + words[1] % 100;
}

static void *return_argument(void *argument) { return argument; }

static long join_a_child(struct actor *actor) {
  pthread_t child;
  void *result;
  CHECK(pthread_create(&child, NULL, return_argument, (void *)(long)below(actor, 100)) == 0);
  linger(actor);
  CHECK(pthread_join(child, &result) == 0);
  return (long)result;
}

static void count_signal(int number) { handled++; }

static long signal_self(void) {
  sigset_t set, pending;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  CHECK(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0 && raise(SIGUSR1) == 0);
  sched_yield();
  CHECK(sigpending(&pending) == 0 && pthread_sigmask(SIG_UNBLOCK, &set, NULL) == 0);
  return sigismember(&pending, SIGUSR1);
}

static long step(struct actor *actor, int *owed) {
  enum channel channel = below(actor, CHANNELS);
  switch (below(actor, 12)) {
    case 0 ... 3: give(channel, below(actor, 1000)); return ++owed[channel];
    case 4 ... 6: return add_under_lock(actor);
    case 7 ... 9: return use_private_futex(actor);
    case 10: return join_a_child(actor);
    default: return signal_self();
  }
}

// What each actor has given in a round. After the barrier, its neighbour takes as much.
static int gifts[ROUNDS][MOST_THREADS][CHANNELS];

static void *act(void *argument) {
  struct actor *actor = argument;
  int index = actor - actors;
  for (int round = 0; round < ROUNDS; round++) {
    // The first actor never waits before it gives, and starts a chain through all the others.
    if (index) take((first_channel + round) % CHANNELS);
    for (int i = 0; i < STEPS; i++)
      actor->results[round * STEPS + i] = step(actor, gifts[round][index]);
    give((first_channel + round) % CHANNELS, round);
    leaders += pthread_barrier_wait(&barrier) != 0;
    if (!index) take((first_channel + round) % CHANNELS);
    for (enum channel channel = 0; channel < CHANNELS; channel++)
      for (int left = gifts[round][(index + 1) % actor_count][channel]; left; left--) take(channel);
    leaders += pthread_barrier_wait(&barrier) != 0;
  }
  return NULL;
}

static void set_up(void) {
  for (int i = 0; i < LOCKS; i++) {
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, i == 1 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_ERRORCHECK);
    if (i == 2) pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    if (i == 3) pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    CHECK(pthread_mutex_init(&locks[i], &kind) == 0);
  }
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGRTMIN);
  CHECK(sigprocmask(SIG_BLOCK, &awaited, NULL) == 0 && signal(SIGUSR1, count_signal) != SIG_ERR);
  CHECK(sem_init(&semaphore, 0, 0) == 0 && pipe(pipe_ends) == 0);
  CHECK((event = eventfd(0, EFD_SEMAPHORE)) >= 0);
}

int main(int argc, char **argv) {
  struct actor director = {0};
  set_up();
  read_input(argv[1], &director.random, sizeof director.random);
  uint64_t seed = director.random;
  actor_count = 2 + below(&director, MOST_THREADS - 1);
  first_channel = below(&director, CHANNELS);
  CHECK(pthread_barrier_init(&barrier, NULL, actor_count) == 0);
  for (int i = 0; i < actor_count; i++) {
    actors[i].random = director.random * (2 * i + 3);
    CHECK(pthread_create(&actors[i].thread, NULL, act, &actors[i]) == 0);
  }
  printf("seed %lu:", seed);
  for (int i = 0; i < actor_count; i++) {
    CHECK(pthread_join(actors[i].thread, NULL) == 0);
    for (int j = 0; j < ROUNDS * STEPS; j++) printf(" %ld", actors[i].results[j]);
  }
  for (int i = 0; i <= LOCKS; i++) printf(" %ld", guarded[i]);
  for (int i = 0; i < CHANNELS; i++) printf(" %ld", taken[i]);
  printf(" %ld %ld\n", leaders, handled);
  return 0;
}
