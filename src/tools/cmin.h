// The work of the engine's awk script for afl-cmin, which starts two processes for each file that
// it keeps. That would take several times as long as the rewound runs.
#pragma once

#include "tools/options.h"

// Returns only if the command is left to `script`: one with other options, or one that it will
// refuse. `variables` are the user's, with our settings, as NAME=VALUE up to a NULL.
void cmin_try(const char *script, const struct tool_options *options, char *const *variables);
