// REZZAN_OPTIONS. They are read once, at start-up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef bool option_flag;
typedef uint32_t option_number;
typedef const char *option_text;

struct options {
#define OPTION(type, name, normal, fuzzing, help) option_##type name;
#include "rezzan/options.inc"
#undef OPTION
};

extern struct options options;

// Ends the process with a message if an option is unknown or malformed.
void options_init(char **environment);

// The value of a variable in the environment that the process started with, or NULL.
const char *options_variable(const char *name);
