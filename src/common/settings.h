// Our AFL_* variables, which settings.inc declares. The engine warns and pauses at names that it
// does not know, so they leave the environment as soon as they are read.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "socket_input.h"

enum rezzan_mode { REZZAN_OFF, REZZAN_FULL, REZZAN_LITE };

#define SETTING_AUTOMATIC (-1.0)

typedef enum rezzan_mode setting_rezzan;
typedef double setting_seconds;
typedef double setting_percent;
typedef bool setting_flag;
typedef struct peer_setting setting_socket;  // Without its delimiter.
typedef const char *setting_delimiter;
typedef const char *setting_folder;  // Absolute.

struct settings {
#define SETTING(kind, field, variable, fallback, help) setting_##kind field;
#include "common/settings.inc"
#undef SETTING
};

// The first call validates the variables, ending the command on a bad value, and hides them.
const struct settings *settings_get(void);

// Describes the variables whose names start with `prefix`, one a line.
void settings_print_help(FILE *stream, const char *prefix);
