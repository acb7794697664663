// One thread names another, asks for its stack, clock and processors, and finds it in /proc.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

static sem_t is_named;

static void *check_name(void *unused) {
  char name[16];
  CHECK(sem_wait(&is_named) == 0 && prctl(PR_GET_NAME, name) == 0 && !strcmp(name, "helper"));
  CHECK(setpriority(PRIO_PROCESS, gettid(), 19) == 0 && getpriority(PRIO_PROCESS, 0) == 19);
  CHECK(sched_getcpu() >= 0);
  return NULL;
}

static int count_threads(void) {
  DIR *folder = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

int main(int argc, char **argv) {
  pthread_t thread;
  char name[16];
  cpu_set_t own, its;
  clockid_t clock;
  struct timespec used;
  first_byte(argv[1]);
  int niceness = getpriority(PRIO_PROCESS, 0);
  CHECK(count_threads() == 1 && sem_init(&is_named, 0, 0) == 0);
  CHECK(pthread_create(&thread, NULL, check_name, NULL) == 0 && count_threads() == 2);
  CHECK(pthread_setname_np(thread, "helper") == 0 && pthread_kill(thread, 0) == 0);
  CHECK(pthread_getname_np(thread, name, sizeof name) == 0 && !strcmp(name, "helper"));
  CHECK(prctl(PR_GET_NAME, name) == 0 && strcmp(name, "helper"));
  CHECK(sched_getaffinity(0, sizeof own, &own) == 0);
  CHECK(pthread_getaffinity_np(thread, sizeof its, &its) == 0 && CPU_EQUAL(&own, &its));
  CHECK(pthread_getcpuclockid(thread, &clock) == 0 && clock_gettime(clock, &used) == 0);
  CHECK(used.tv_sec == 0 && sem_post(&is_named) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(getpriority(PRIO_PROCESS, 0) == niceness);
  return 0;
}
