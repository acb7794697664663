// afl-showmap with one input for a socket.
#pragma once

#include <stdnoreturn.h>

#include "tools/options.h"

// For one input the engine executes the target without a fork server, and so without a peer. This
// runs the command again on a folder that holds that input, and ends as it has.
noreturn void single_run_as_folder(const struct tool_options *options, char *const *variables);
