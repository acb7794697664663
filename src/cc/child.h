// Asking another program a question.
#pragma once

#include <stdio.h>
#include <sys/types.h>

struct child {
  FILE *output;  // Empty if the program could not be started.
  pid_t pid;
};

enum child_errors { ERRORS_DISCARDED, ERRORS_IN_OUTPUT };

// Searches PATH for `argv[0]`.
struct child child_start(char *const *argv, enum child_errors errors);
void child_finish(struct child child);
