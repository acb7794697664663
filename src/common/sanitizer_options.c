#include "common/sanitizer_options.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/program.h"
#include "rezzan_abi.h"

// Whatever else keeps the program from starting is for the engine to report.
static bool rejects_settings(const char *path) {
  pid_t child = fork();
  if (child == 0) {
    setenv(REZZAN_DRY_RUN_VARIABLE, "1", true);
    execl(path, path, NULL);
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  if (child > 0) waitpid(child, &status, 0);
  return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE;
}

void sanitizer_check_options(const char *target) {
  struct program program = program_map(target);
  if (program_mentions(&program, REZZAN_DRY_RUN_VARIABLE) &&
      program_mentions(&program, "__rezzan_add_module") && rejects_settings(program.path))
    fail("the sanitizer in '%s' does not start with these settings", target);
  program_unmap(&program);
}
