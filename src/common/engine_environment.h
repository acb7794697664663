// Reading the engine's own variables the way that it does.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// The value of a variable, or NULL if it is unset or empty.
static inline const char *engine_setting(const char *variable) {
  const char *value = getenv(variable);
  return value && *value ? value : NULL;
}

// Any value turns a flag on, even 0.
static inline bool engine_flag(const char *variable) { return engine_setting(variable) != NULL; }

static inline bool engine_has_placeholder(char *const *arguments) {
  const char *chosen = engine_setting("AFL_INPUT_PLACEHOLDER");
  for (; *arguments; arguments++)
    if (strstr(*arguments, chosen ? chosen : "@@")) return true;
  return false;
}
