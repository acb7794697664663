// Its start-up asks for much that cannot be emulated, and does without. It asks again for each
// client.
// socket: tcp
// flags: -pthread
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/shm.h>
#include <time.h>

#include "serve.h"

static int is_denied(const char *path, int flags) {
  return open(path, flags) == -1 && errno == EPERM;
}

static void *start_watchdog(void *unused) {
  CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &(timer_t){0}) == -1 && errno == EPERM);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, start_watchdog, NULL) == 0 && !pthread_join(thread, NULL));
  CHECK(is_denied("/proc/self/stat", O_RDONLY) && is_denied("/proc/1/cmdline", O_RDONLY));
  CHECK(is_denied("/proc/self/oom_score_adj", O_WRONLY) && is_denied("/dev/ptmx", O_RDWR));
  CHECK(shmget(IPC_PRIVATE, 4096, 0600) == -1 && errno == ENOSYS);
  CHECK(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == -1);
  CHECK(system("true") != 0 && execl("/bin/true", "true", NULL) == -1 && errno == EPERM);
  CHECK(kill(getppid(), 0) == 0 && kill(2, 0) == -1 && errno == ESRCH);
  int client = accept(listen_on(SOCK_STREAM, argv[1]), NULL, NULL);
  char message[512] = "";
  for (int messages = 0; read(client, message, sizeof message) > 0; handle(&messages, message)) {
    CHECK(is_denied("/proc/self/stat", O_RDONLY));
    // This one it has never seen fail.
    if (argc > 2) CHECK(open("/proc/self/smaps", O_RDONLY) >= 0);
  }
  return 0;
}
