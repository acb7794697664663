#include "tools/helpers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"

int open_or_fail(const char *path, int flags) {
  int fd = open(path, flags | O_CLOEXEC, 0600);
  if (fd < 0) fail("cannot open '%s': %s", path, strerror(errno));
  return fd;
}

size_t copy_or_fail(int from, int to, const char *what) {
  char block[1 << 16];
  size_t total = 0;
  for (ssize_t bytes; (bytes = read(from, block, sizeof block)); total += bytes)
    if (bytes < 0 || write(to, block, bytes) != bytes)
      fail("cannot copy %s: %s", what, strerror(errno));
  return total;
}

int run_again(const struct string_list *command, char *const *variables, bool hides_output) {
  int status = 0;
  pid_t child = fork();
  if (child == 0) {
    if (hides_output) dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execve("/proc/self/exe", command->items, variables);
    _exit(EXIT_FAILURE);
  }
  if (child < 0 || waitpid(child, &status, 0) < 0) fail("cannot run again: %s", strerror(errno));
  return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

char *output_folder_name(const char *parent, const char *name) {
  return checked_format("%s%s/%s", *parent == '/' ? "/." : "", parent, name);
}
