// afl-cmin under -P profile. The engine's is a script, whose runs are all made by afl-showmap.
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

// In the environment of such an afl-showmap, in the place of -P profile.
#define SCRIPT_PROFILE_ENV "REWIND_INHERITED_PROFILE"

// The engine has versions for awk, bash and Python. That for awk has changed with its releases.
struct script_kind {
  bool is_for_awk, has_timeout, skips_empty_inputs;
};
struct script_kind script_examine(const char *script);

// Becomes the engine's script, which will then find our afl-showmap.
noreturn void script_exec(const char *script, struct script_kind kind, char *const *arguments);
