// For the commands that have afl-showmap do their runs.
#pragma once

#include <stdbool.h>

#include "common/string_list.h"

int open_or_fail(const char *path, int flags);

// Returns the number of bytes. `what` names them in an error.
size_t copy_or_fail(int from, int to, const char *what);

// Runs this program again, under the name that `command` starts with. Returns its exit status.
int run_again(const struct string_list *command, char *const *variables, bool hides_output);

// The engine takes any output whose path begins with /dev/ for a device, even in /dev/shm.
char *output_folder_name(const char *parent, const char *name);
