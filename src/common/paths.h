// Finding our own files and other programs. Returned paths are the caller's to free.
#pragma once

#include <stdbool.h>

// The absolute path of `name` in our library folder, ../lib/afl-rewind from a command in bin/.
// Ends the command if that file is missing.
char *paths_library_file(const char *name);

// Spelled as the engine spells it in place of @@, with no link or dot resolved.
char *paths_absolute(const char *path);

bool paths_is_program(const char *path);
bool paths_same_file(const char *left, const char *right);

// The first program called `name` on PATH that `accept` agrees to, or NULL.
char *paths_search(const char *name, bool (*accept)(const char *path));
