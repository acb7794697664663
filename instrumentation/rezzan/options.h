// The sanitizer's settings. They are read once, at start-up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum handling { HANDLING_OFF, HANDLING_ON, HANDLING_EXCLUSIVE };

typedef bool option_flag;
typedef uint8_t option_handling;
typedef uint32_t option_number;
typedef const char *option_text;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one.
struct options {
#define OPTION(type, name, normal, fuzzing, help) option_##type name;
#include "rezzan/options.inc"
#undef OPTION
  const char *leak_suppressions;  // LSan's `suppressions`, which is a file of its own.
  bool is_fuzzing;                // One of AFL++'s tools runs the program.
};

extern struct options options;

// Ends the process with a message if an option is malformed.
void options_init(char **environment);

// The value of a variable in the environment that the process started with, or NULL.
const char *options_variable(const char *name);
