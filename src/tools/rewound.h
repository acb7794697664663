// afl-showmap and afl-tmin under -P profile.
#pragma once

#include "tools/options.h"

// Puts the server into the engine that this process is about to become.
void rewound_prepare(const struct tool_options *options);
