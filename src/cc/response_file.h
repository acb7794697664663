// Response files (@FILE), read the way clang reads them.
#pragma once

#include "common/string_list.h"

// Adds `arguments`, which end with NULL, to `expanded`, each response file replaced by its words.
// One that cannot be read stays as it is, for the compiler to judge. Returns false if one was
// a pipe, which the compiler would now find empty.
bool response_files_expand(struct string_list *expanded, char *const *arguments);
