// afl-cmin under -P profile. It is a script, whose runs are all made by afl-showmap.
#pragma once

#include <stdnoreturn.h>

// In the environment of such an afl-showmap, in the place of -P profile.
#define SCRIPT_PROFILE_ENV "REWIND_INHERITED_PROFILE"

// Becomes the engine's script, which will then find our afl-showmap. `variables` are the user's,
// with our settings, as NAME=VALUE up to a NULL.
noreturn void script_exec(const char *script, char *const *arguments, char *const *variables);
