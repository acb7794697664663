#include "cc/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"

struct child child_start(char *const *argv, enum child_errors errors) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot create a pipe: %m");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (errors == ERRORS_IN_OUTPUT)
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  else
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  struct child child;
  if (posix_spawnp(&child.pid, argv[0], &actions, NULL, argv, environ) != 0) child.pid = -1;
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  child.output = fdopen(ends[0], "r");
  if (!child.output) fail("cannot read from '%s': %m", argv[0]);
  return child;
}

void child_finish(struct child child) {
  fclose(child.output);
  if (child.pid > 0) waitpid(child.pid, NULL, 0);
}
