// The work of the engine's awk script for afl-cmin, which starts two processes for each file that
// it keeps. That would take several times as long as the rewound runs.
#pragma once

#include "tools/options.h"
#include "tools/script.h"

// Returns only if the command is left to the script: one with other options, or one that it will
// refuse.
void cmin_try(struct script_kind kind, const struct tool_options *options);
