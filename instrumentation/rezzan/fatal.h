// Errors that are no findings: the user's mistakes, and our own (base/check.h).
#pragma once

#include "base/check.h"

// Prints "ReZZan: error: " and the text as a line, and exits with status 1.
__attribute__((format(printf, 1, 2))) _Noreturn void fatal(const char *format, ...);
