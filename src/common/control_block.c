#include "common/control_block.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/engine_environment.h"
#include "common/paths.h"
#include "common/settings.h"

#define RESTARTED_ENV "__REWIND_RESTARTED"

enum { ENGINE_HANG_LIMIT_MS = 1000, LARGEST_INPUT_BYTES = 1 << 30, HOLDER_PAUSE_US = 2000 };

void control_block_copy_path(char destination[PATH_MAX], const char *path) {
  size_t length = strlen(path);
  if (length >= PATH_MAX) fail("the path '%.60s...' is longer than %d bytes", path, PATH_MAX - 1);
  memcpy(destination, path, length + 1);
}

static long engine_number(const char *variable, long fallback) {
  const char *text = engine_setting(variable);
  return text ? strtol(text, NULL, 10) : fallback;
}

static struct control_block create_segment(size_t bytes) {
  struct control_block block = {shmget(IPC_PRIVATE, bytes, IPC_CREAT | 0600), NULL};
  if (block.id < 0) {
    message_error("cannot create a shared memory segment: %s", strerror(errno));
    fail_with_hint("compare `ipcs -m` with the limits in `ipcs -l`");
  }
  block.control = shmat(block.id, NULL, 0);
  int error = errno;
  // Linux lets others attach a removed segment, which then lasts only while it is in use.
  shmctl(block.id, IPC_RMID, NULL);
  if ((intptr_t)block.control == -1) fail("cannot attach shared memory: %s", strerror(error));
  return block;
}

static struct peer_setting chosen_peer(const struct settings *settings) {
  struct peer_setting peer = settings->profile_socket;
  const char *delimiter = settings->profile_delimiter;
  if (delimiter && peer.kind == PEER_NONE)
    fail("AFL_PROFILE_DELIMITER separates a socket's messages: set AFL_PROFILE_SOCKET too");
  if (settings->profile_no_vfs && peer.kind != PEER_NONE)
    fail("AFL_PROFILE_SOCKET needs virtual sockets: leave out AFL_PROFILE_NO_VFS");
  snprintf(peer.delimiter, sizeof peer.delimiter, "%s",
           delimiter ? delimiter : PEER_DEFAULT_DELIMITER);
  return peer;
}

struct control_block control_block_create(size_t input_bytes) {
  if (input_bytes < CONTROL_INPUT_BYTES) input_bytes = CONTROL_INPUT_BYTES;
  if (input_bytes > LARGEST_INPUT_BYTES) input_bytes = LARGEST_INPUT_BYTES;
  struct control_block block = create_segment(sizeof *block.control + input_bytes);
  struct control *control = block.control;
  struct control_setup *setup = &control->setup;
  control->magic = CONTROL_MAGIC;
  control->bytes = sizeof *control;
  setup->engine_pid = getpid();
  setup->input_capacity = input_bytes;
  bool has_exit_code = engine_flag("AFL_CRASH_EXITCODE");
  setup->crash_exit_code = has_exit_code ? (uint8_t)engine_number("AFL_CRASH_EXITCODE", 0) : -1;
  setup->kill_signal = (int)engine_number("AFL_KILL_SIGNAL", SIGKILL);
  setup->hang_limit_ms = engine_number("AFL_HANG_TMOUT", ENGINE_HANG_LIMIT_MS);
  setup->has_mutator =
      engine_flag("AFL_CUSTOM_MUTATOR_LIBRARY") || engine_flag("AFL_PYTHON_MODULE");
  setup->snapshots_early = settings_get()->profile_early_snapshot;
  setup->peer = chosen_peer(settings_get());
  char *runtime = paths_library_file("librewind.so");
  control_block_copy_path(setup->runtime_path, runtime);
  free(runtime);
  control->command.mode = CONTROL_REWIND;
  control->command.use_vfs = !settings_get()->profile_no_vfs;
  return block;
}

// A grandchild, so that the engine finds no child of ours. It ends once the server has the block.
static void hold_until_loaded(const struct control *control) {
  pid_t engine = getpid(), child = fork();
  if (child < 0) fail("cannot start a process: %s", strerror(errno));
  if (child > 0) {
    waitpid(child, NULL, 0);
    return;
  }
  if (fork() == 0) {
    close_range(0, ~0U, 0);
    while (!control->has_server && kill(engine, 0) == 0) usleep(HOLDER_PAUSE_US);
  }
  _exit(0);
}

// The loader splits its list at spaces and colons, expands dollar signs, and knows no quoting.
static char *name_for_loader(struct control_setup *setup) {
  char *path = paths_library_file("libserver.so");
  if (!strpbrk(path, " :$")) return path;
  int fd = open(path, O_RDONLY);
  setup->server_fd = fd < 0 ? fd : fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
  if (setup->server_fd < 0) fail("cannot open '%s': %s", path, strerror(errno));
  close(fd);
  free(path);
  return checked_format("/proc/%d/fd/%d", getpid(), setup->server_fd);
}

static void set_number(const char *variable, int number) {
  char text[16];
  snprintf(text, sizeof text, "%d", number);
  setenv(variable, text, true);
}

pid_t control_block_fork_supervisor(void) {
  sigset_t all, original;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &original);
  pid_t pid = fork();
  if (pid < 0) fail("cannot start the supervisor: %s", strerror(errno));
  if (pid == 0)
    prctl(PR_SET_PDEATHSIG, CONTROL_ENDING_SIGNAL);
  else
    sigprocmask(SIG_SETMASK, &original, NULL);
  return pid;
}

void control_block_hand_over(const struct control_block *block) {
  if (!block->control->setup.supervisor_pid) hold_until_loaded(block->control);
  char *name = name_for_loader(&block->control->setup);
  const char *rest = engine_setting("LD_PRELOAD");
  char *list = checked_format("%s%s%s", name, rest ? ":" : "", rest ? rest : "");
  setenv("LD_PRELOAD", list, true);
  set_number(CONTROL_ENV, block->id);
  free(list);
  free(name);
}

void control_block_restart(const struct control_block *block, char *const *argv) {
  control_block_hand_over(block);
  set_number(RESTARTED_ENV, block->id);
  execv("/proc/self/exe", argv);
  fail("cannot start again: %s", strerror(errno));
}

struct control *control_block_after_restart(void) {
  if (!engine_flag(RESTARTED_ENV)) return NULL;
  struct control *control = shmat((int)engine_number(RESTARTED_ENV, -1), NULL, 0);
  if ((intptr_t)control == -1) fail("cannot attach shared memory: %s", strerror(errno));
  unsetenv(RESTARTED_ENV);
  return control;
}
