// Preloaded into the engine, which has taken over afl-fuzz's pid. Its main job is to delay the
// engine's exit until the supervisor is done, so that a script finds final statistics when afl-fuzz
// returns.
#include "fuzz/engine_hook.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control.h"
#include "fuzz/engine_environment.h"

static pid_t engine_pid, supervisor_pid;

static void leave_preload_list(void) {
  const char *list = getenv("LD_PRELOAD");
  const char *rest = list ? strchr(list, ':') : NULL;
  if (rest)
    setenv("LD_PRELOAD", rest + 1, 1);
  else
    unsetenv("LD_PRELOAD");
}

// From 5.00c, persistent targets answer by futex unless told to use the pipes that our runtime
// serves. Earlier engines would warn and pause at the variable, so look for its name in this one.
static int ask_for_pipes(struct dl_phdr_info *program, size_t size, void *unused) {
  (void)size, (void)unused;
  static const char variable[] = "AFL_OLD_CHILD_SYNC";
  for (int i = 0; i < program->dlpi_phnum; i++) {
    const Elf64_Phdr *part = &program->dlpi_phdr[i];
    const void *start = (const void *)(program->dlpi_addr + part->p_vaddr);
    if (part->p_type == PT_LOAD && part->p_flags & PF_R &&
        memmem(start, part->p_filesz, variable, sizeof variable))
      setenv(variable, "1", 1);
  }
  return 1;  // The program comes first, and its libraries do not matter.
}

__attribute__((constructor)) static void install(void) {
  const char *pid = getenv(ENGINE_HOOK_ENV);
  // The engine may be behind a wrapper script, whose shell must hand us on.
  if (!pid || !strstr(program_invocation_short_name, "afl-fuzz")) return;
  engine_pid = getpid();
  supervisor_pid = (pid_t)strtol(pid, NULL, 10);
  unsetenv(ENGINE_HOOK_ENV);
  leave_preload_list();
  dl_iterate_phdr(ask_for_pipes, NULL);
  // Two processes share this stream now. With whole lines they cannot cut into each other's.
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}

static void add_asan_option(void) {
  const char *options = engine_setting("ASAN_OPTIONS");
  char *extended;
  if (!options || asprintf(&extended, "%s%s", CONTROL_ASAN_OPTION, options) < 0) return;
  setenv("ASAN_OPTIONS", extended, 1);
  free(extended);
}

// The engine sets its defaults for ASan only in the child that is about to become the target.
int execv(const char *path, char *const argv[]) {
  if (engine_pid) add_asan_option();
  __typeof__(&execv) next = (__typeof__(&execv))dlsym(RTLD_NEXT, "execv");
  return next(path, argv);
}

__attribute__((destructor)) static void wait_for_supervisor(void) {
  if (getpid() != engine_pid || waitpid(supervisor_pid, NULL, WNOHANG) != 0) return;
  fflush(stdout);
  kill(supervisor_pid, ENGINE_HOOK_SIGNAL);
  while (waitpid(supervisor_pid, NULL, 0) < 0 && errno == EINTR) continue;
}
