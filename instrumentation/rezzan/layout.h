// One frame of a trace as text, in ASan's format language.
#pragma once

#include "rezzan/symbolizer.h"

// Knows %n (number), %p (pc), %m and %o (module and offset), %f (function), %s, %l and %c (file,
// line and column), and the phrases %F, %S, %M and %L. %g names a global. Cuts what does not fit.
size_t layout_frame(char *text, size_t capacity, const char *format, size_t number, uintptr_t pc,
                    const struct symbol *symbol);
