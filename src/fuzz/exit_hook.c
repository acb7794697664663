// Preloaded into the engine, which has taken over afl-fuzz's pid. It delays the engine's exit until
// the supervisor is done, so that a script finds final statistics as soon as afl-fuzz returns.
#include "fuzz/exit_hook.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t engine_pid, supervisor_pid;

static void leave_preload_list(void) {
  const char *list = getenv("LD_PRELOAD");
  const char *rest = list ? strchr(list, ':') : NULL;
  if (rest)
    setenv("LD_PRELOAD", rest + 1, 1);
  else
    unsetenv("LD_PRELOAD");
}

__attribute__((constructor)) static void install(void) {
  const char *pid = getenv(EXIT_HOOK_ENV);
  // The engine may be behind a wrapper script, whose shell must hand us on.
  if (!pid || !strstr(program_invocation_short_name, "afl-fuzz")) return;
  engine_pid = getpid();
  supervisor_pid = (pid_t)strtol(pid, NULL, 10);
  unsetenv(EXIT_HOOK_ENV);
  leave_preload_list();
  // Two processes share this stream now. With whole lines they cannot cut into each other's.
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}

__attribute__((destructor)) static void wait_for_supervisor(void) {
  if (getpid() != engine_pid || waitpid(supervisor_pid, NULL, WNOHANG) != 0) return;
  fflush(stdout);
  kill(supervisor_pid, EXIT_HOOK_SIGNAL);
  while (waitpid(supervisor_pid, NULL, 0) < 0 && errno == EINTR) continue;
}
