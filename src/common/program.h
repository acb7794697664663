// A look inside the file of a program that is about to be run.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct program {
  char *path;         // NULL if there is no such program.
  const char *bytes;  // NULL if it cannot be read.
  size_t size;
};

// Searches PATH for a name without a slash.
struct program program_map(const char *name);
void program_unmap(struct program *program);

// Whether the program holds `name` as a whole string, as it would to pass it to getenv.
bool program_mentions(const struct program *program, const char *name);
