// Names the global variables that runs have changed.
#pragma once

#include <stdio.h>

#include "control.h"

// Writes a row for each: its size, how many of its bytes changed, its name and its library.
void globals_write(const struct control_server *server, FILE *stream);

// Whether some module was built with -fprofile-instr-generate or -fprofile-generate.
bool globals_hold_llvm_counters(const struct control_server *server);
