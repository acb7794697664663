// Finding and starting the commands of the installed AFL++, which have the same names as ours.
#pragma once

#include <stdnoreturn.h>

// The path of the engine's command `name`, which the caller frees. It is in AFL_REWIND_ENGINE if
// that is set; otherwise it is the first on PATH, then in the usual folders, that is not ours.
// engine_lookup returns NULL if there is none; engine_find says what to install and exits.
char *engine_lookup(const char *name);
char *engine_find(const char *name);

// Replaces this process with the program at `path`, our settings hidden. Passes `argv` as it is.
noreturn void engine_exec(const char *path, char *const *argv);
