#include "server/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/sockets.h"
#include "server/turn.h"

static char runtime_name[PATH_MAX], control_id_text[16];
static int latest_pipes[2][2] = {{-1, -1}, {-1, -1}};
static int request_fd = -1, answer_fd = -1, stdin_fd = -1;

// The loader splits its list at spaces and colons, expands dollar signs, and knows no quoting.
void launch_prepare(const struct control_setup *setup, int control_id) {
  snprintf(control_id_text, sizeof control_id_text, "%d", control_id);
  snprintf(runtime_name, sizeof runtime_name, "%s", setup->runtime_path);
  if (!strpbrk(runtime_name, " :$")) return;
  int fd = open(runtime_name, O_RDONLY | O_CLOEXEC);
  snprintf(runtime_name, sizeof runtime_name, "/proc/%d/fd/%d", getpid(),
           fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  close(fd);
}

void launch_note_pipe(const int ends[2]) {
  memcpy(latest_pipes[0], latest_pipes[1], sizeof *latest_pipes);
  memcpy(latest_pipes[1], ends, sizeof *latest_pipes);
}

static bool is_engines_child(void) { return getppid() == control->setup.engine_pid; }

// The way to a session leads through the engine's group, which has no id here if it is led from
// outside our namespace.
bool launch_defers_session(void) {
  if (!is_engines_child() || getpgrp() <= 0 || setpgid(0, 0) != 0) return false;
  int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (terminal >= 0) ioctl(terminal, TIOCNOTTY);
  if (terminal >= 0) close(terminal);
  return true;
}

void launch_note_duplicate(int from, int to) {
  if (!is_engines_child()) return;
  if (to == STDIN_FILENO) stdin_fd = from;
  for (int i = 0; i < 2; i++) {
    if (to == ENGINE_REQUEST_FD && from == latest_pipes[i][0]) request_fd = latest_pipes[i][1];
    if (to == ENGINE_ANSWER_FD && from == latest_pipes[i][1]) answer_fd = latest_pipes[i][0];
  }
}

void launch_adjust_memory_limit(struct rlimit *limit) {
  struct rlimit old;
  if (is_engines_child() && getrlimit(RLIMIT_AS, &old) == 0 && old.rlim_max > limit->rlim_max)
    limit->rlim_max = old.rlim_max;
}

static void put_first(const char *variable, const char *item, const char *separator) {
  const char *old = getenv(variable);
  char *list;
  if (asprintf(&list, "%s%s%s", item, old && *old ? separator : "", old ? old : "") < 0) return;
  setenv(variable, list, 1);
  free(list);
}

// An engine built for POSIX shared memory puts a name there.
static int segment_id(const char *variable) {
  const char *text = getenv(variable);
  return text && *text >= '0' && *text <= '9' ? (int)strtol(text, NULL, 10) : -1;
}

static bool is_other_file(const char *left_path, const char *right_path) {
  struct stat left, right;
  return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
         (left.st_ino != right.st_ino || left.st_dev != right.st_dev);
}

static bool is_regular(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

void launch_become_target(const char *path) {
  if (!is_engines_child() || request_fd < 0 || answer_fd < 0) return;
  bool is_cmplog = getenv("___AFL_EINS_ZWEI_POLIZEI___") != NULL;
  struct control_server *server = &control->servers[is_cmplog ? CONTROL_CMPLOG : CONTROL_MAIN];
  uint32_t serial = server->launch.serial;
  server->launch = (struct link_launch){
      .serial = serial,
      .request_fd = request_fd,
      .answer_fd = answer_fd,
      .stdin_fd = is_regular(STDIN_FILENO) ? stdin_fd : -1,
      .map_id = segment_id("__AFL_SHM_ID"),
      .comparisons_id = is_cmplog ? segment_id("__AFL_CMPLOG_SHM_ID") : -1,
      .input_id = segment_id("__AFL_SHM_FUZZ_ID"),
      .is_persistent = getenv("__AFL_PERSISTENT") != NULL,
  };
  // The two fork servers share the map, and so would share the word.
  if (!is_cmplog) turn_offer(&server->launch);
  server->status.stock_pid = getpid();
  server->status.is_persistent = server->launch.is_persistent;
  server->status.runs_wrong_program = is_cmplog && is_other_file(path, control->setup.cmplog_path);
  server->launch.serial = serial + 1;
  sockets_guard_target();
  put_first("LD_PRELOAD", runtime_name, ":");
  put_first("ASAN_OPTIONS", CONTROL_ASAN_OPTION, "");
  setenv(CONTROL_ENV, control_id_text, 1);
}
