// A crash in a process that has run other inputs reaches the engine only if a plain fork repeats
// it.
#pragma once

#include "rewind/server/plain.h"

// Takes the result of that fork, keeps the input if it did not crash, and returns the status.
int crashes_confirm(struct plain_result rerun);
