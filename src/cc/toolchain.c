#include "cc/toolchain.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/paths.h"
#include "common/string_list.h"

#define UNKNOWN_VERSION 0

// Starts `program option` with `output` as its standard output. Returns its pid, or -1.
static pid_t start(const char *program, const char *option, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  char *const argv[] = {(char *)program, (char *)option, NULL};
  pid_t pid;
  if (posix_spawnp(&pid, program, &actions, NULL, argv, environ) != 0) pid = -1;
  posix_spawn_file_actions_destroy(&actions);
  return pid;
}

// The number after the last `label` in what `program option` prints.
static long reported_version(const char *program, const char *option, const char *label) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot create a pipe: %m");
  pid_t pid = start(program, option, ends[1]);
  close(ends[1]);
  FILE *output = fdopen(ends[0], "r");
  if (!output) fail("cannot read from '%s': %m", program);
  long version = UNKNOWN_VERSION;
  for (char line[1024]; fgets(line, sizeof line, output);) {
    const char *found = strstr(line, label);
    if (found) version = strtol(found + strlen(label), NULL, 10);
  }
  fclose(output);
  if (pid > 0) waitpid(pid, NULL, 0);
  return version;
}

void toolchain_check_engine(const char *path) {
  long version = reported_version(path, "-h", "afl-cc LLVM version ");
  if (version == PASS_LLVM_VERSION) return;
  if (version == UNKNOWN_VERSION) {
    message_error("ReZZan needs the LLVM mode of AFL++, which '%s' does not report", path);
    fail_with_hint("install an AFL++ built with LLVM %d, and choose it with AFL_REWIND_ENGINE",
                   PASS_LLVM_VERSION);
  }
  message_error("'%s' uses LLVM %ld, but the ReZZan pass was built for LLVM %d", path, version,
                PASS_LLVM_VERSION);
  fail_with_hint(
      "choose an AFL++ built with LLVM %d with AFL_REWIND_ENGINE, or rebuild afl-rewind with "
      "'make clean all LLVM_VERSION=%ld'",
      PASS_LLVM_VERSION, version);
}

// Starting clang only to ask for its version costs as much as a small compilation.
static bool is_the_pass_compiler(const char *compiler) {
  char *found = strchr(compiler, '/') ? NULL : paths_search(compiler, paths_is_program);
  bool same = paths_same_file(found ?: compiler, PASS_LLVM_BINDIR "/clang");
  free(found);
  return same;
}

void toolchain_check_override(const char *variable) {
  const char *compiler = getenv(variable);
  if (!compiler || is_the_pass_compiler(compiler)) return;
  if (reported_version(compiler, "--version", "clang version ") != PASS_LLVM_VERSION)
    fail("ReZZan needs clang %d, and %s='%s' is not that: change or unset %s", PASS_LLVM_VERSION,
         variable, compiler, variable);
}
