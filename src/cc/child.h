// Asking another program a question.
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct child {
  FILE *output;  // Empty if the program could not be started. Its errors are discarded.
  pid_t pid;
};

// Searches PATH for `argv[0]`.
struct child child_start(char *const *argv);
void child_finish(struct child child);
