// The command line of afl-showmap, afl-tmin or afl-cmin, as far as we need to understand it.
#pragma once

#include <stdbool.h>

#include "common/string_list.h"

enum tool { TOOL_OTHER, TOOL_SHOWMAP, TOOL_TMIN, TOOL_CMIN };

// Strings point into the argument vector, and are NULL for an absent option.
struct tool_options {
  enum tool tool;
  bool wants_profile, wants_help;
  char incompatible_mode;        // The letter of a mode that has no fork server of ours, or 0.
  bool has_inputs;               // -i or -I
  const char *output;            // -o
  size_t output_word;            // The item of `arguments` that ends with it.
  const char *input_file;        // -f, or afl-showmap's -H
  char *const *target;           // From its name up to a NULL.
  struct string_list arguments;  // The argument vector without our -P.
};

// `argv` starts with the command's name and ends with NULL.
struct tool_options tool_options_parse(const char *name, char *const *argv);

bool tool_options_name_the_input(const struct tool_options *options);
