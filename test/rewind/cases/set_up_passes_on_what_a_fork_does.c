// Settings from before the fork server hold in every run, except for those that a fork drops.
// flags: -pthread
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static volatile int prepared, in_parent, in_child;

static void prepare(void) { prepared = 1; }
static void note_parent(void) { in_parent = prepared; }
static void note_child(void) { in_child = prepared; }

static char *advised_page(int advice) {
  char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 1;
  CHECK(madvise(page, 4096, advice) == 0);
  return page;
}

int main(int argc, char **argv) {
  char name[16], *wiped = advised_page(MADV_WIPEONFORK), *dropped = advised_page(MADV_DONTFORK);
  struct rlimit limit;
  int death_signal;
  CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){30000, 30000}) == 0 || errno == EPERM);
  CHECK(setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){100, 200}) == 0);
  CHECK(prctl(PR_SET_NAME, "set-up") == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0);
  CHECK(pthread_atfork(prepare, note_parent, note_child) == 0);
  CHECK(setsid() == -1 && errno == EPERM);
  __AFL_INIT();
  int first = first_byte(argv[1]);
  CHECK(in_child && !*wiped && msync(dropped, 4096, MS_ASYNC) == -1);
  CHECK(prctl(PR_GET_NAME, name) == 0 && strcmp(name, "set-up") == 0);
  CHECK(prctl(PR_GET_PDEATHSIG, &death_signal) == 0 && death_signal == 0);
  CHECK(getrlimit(RLIMIT_MSGQUEUE, &limit) == 0 && limit.rlim_cur == 100 && limit.rlim_max == 200);
  if (first % 2) return 0;
  CHECK(prctl(PR_SET_NAME, "run") == 0 && setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){1, 1}) == 0);
  CHECK(setsid() == getpid());
  return 0;
}
