// afl-fuzz's command line, as far as we need to understand it. The engine judges the rest.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/string_list.h"

// Strings point into the argument vector, and are NULL for an absent option.
struct options {
  bool wants_profile;             // -P profile, or a bare -P.
  bool wants_help;                // -h, or no argument at all.
  const char *unknown_profile;    // A value of -P that is neither ours nor the engine's.
  char incompatible_mode;         // The letter of a mode that has no fork server of ours, or 0.
  const char *seeds;              // -i
  const char *output;             // -o
  const char *instance;           // -M or -S
  const char *input_file;         // -f
  const char *extension;          // -e
  const char *cmplog;             // -c
  const char *longest_input;      // -G
  bool explores_crashes;          // -C
  uint32_t timeout_ms;            // -t, or 0
  bool keeps_input_file;          // -N
  char *const *target_arguments;  // Those after its name, up to a NULL.
  struct string_list engine_arguments;  // The argument vector without our -P.
};

// `argv` starts with the command's name and ends with NULL.
struct options options_parse(char *const *argv);

// Why the mode with this option letter cannot be rewound, or NULL if it is no such mode.
const char *options_incompatibility(char letter);
