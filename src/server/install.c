// How the server enters the engine, which has taken over our front end's pid, and how it leaves.
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/conversation.h"
#include "server/launch.h"
#include "server/server.h"
#include "server/turn.h"

struct control *control;

static struct dl_phdr_info program;

// The program comes first, and its libraries do not matter.
static int note_program(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  program = *info;
  return 1;
}

static bool program_mentions(const char *text) {
  for (int i = 0; i < program.dlpi_phnum; i++) {
    const Elf64_Phdr *part = &program.dlpi_phdr[i];
    const void *start = (const void *)(program.dlpi_addr + part->p_vaddr);
    if (part->p_type == PT_LOAD && part->p_flags & PF_R &&
        memmem(start, part->p_filesz, text, strlen(text)))
      return true;
  }
  return false;
}

bool server_is_engine_code(const void *address) {
  for (int i = 0; i < program.dlpi_phnum; i++) {
    const Elf64_Phdr *part = &program.dlpi_phdr[i];
    if (part->p_type == PT_LOAD &&
        (uintptr_t)address - (program.dlpi_addr + part->p_vaddr) < part->p_memsz)
      return true;
  }
  return false;
}

static void leave_environment(void) {
  const char *list = getenv("LD_PRELOAD");
  const char *rest = list ? strchr(list, ':') : NULL;
  if (rest)
    setenv("LD_PRELOAD", rest + 1, 1);
  else
    unsetenv("LD_PRELOAD");
  unsetenv(CONTROL_ENV);
}

static struct control *attach(int id) {
  struct shmid_ds segment;
  if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_cpid != getpid() ||
      segment.shm_segsz < sizeof *control)
    return NULL;
  struct control *block = shmat(id, NULL, 0);
  bool is_ours =
      (intptr_t)block != -1 && block->magic == CONTROL_MAGIC && block->bytes == sizeof *block;
  return is_ours ? block : NULL;
}

__attribute__((constructor)) static void install(void) {
  const char *text = getenv(CONTROL_ENV);
  dl_iterate_phdr(note_program, NULL);
  // The engine may be behind a wrapper script, whose shell must hand us on.
  if (!text || !program_mentions("__AFL_SHM_ID")) return;
  int id = (int)strtol(text, NULL, 10);
  struct control *block = attach(id);
  if (!block) return;
  leave_environment();
  if (block->setup.server_fd) close(block->setup.server_fd);
  launch_prepare(&block->setup, id);
  // Earlier engines would warn and pause at the variable.
  if (program_mentions("AFL_OLD_CHILD_SYNC")) turn_prepare();
  // Two processes share this stream now. With whole lines they cannot cut into each other's.
  if (block->setup.supervisor_pid) setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  block->has_server = true;
  control = block;
}

// The engine's exit waits for the supervisor, so that a script finds final statistics.
__attribute__((destructor)) static void finish(void) {
  if (!control || getpid() != control->setup.engine_pid) return;
  conversation_end_all();
  pid_t supervisor = control->setup.supervisor_pid;
  if (!supervisor || waitpid(supervisor, NULL, WNOHANG) != 0) return;
  fflush(stdout);
  kill(supervisor, CONTROL_ENDING_SIGNAL);
  while (waitpid(supervisor, NULL, 0) < 0 && errno == EINTR) continue;
}
