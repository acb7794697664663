// Response files (@FILE), read the way clang reads them.
#pragma once

#include "common/string_list.h"

// Adds `arguments`, which end with NULL, to `expanded`, each response file replaced by its words.
// One that cannot be read stays as it is, for the compiler to judge.
void response_files_expand(struct string_list *expanded, char *const *arguments);

// An argument, which the caller frees, that stands for all of `words` in the programs that we
// start.
char *response_file_lend(char *const *words);

// Adds `words` to `arguments`. If they might not fit on a command line, long runs of files and
// paths go into response files. The rest stay in the open, where the engine looks for -shared or
// -O2.
void response_files_fold(struct string_list *arguments, const struct string_list *words);
