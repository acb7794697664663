// Names functions from a module's own symbol table. Unlike the symbolizer this starts no process,
// so a run that needs it stays rewound; but it knows no source files and no inlined functions.
// Callers hold the printer.
#pragma once

#include "rezzan/symbolizer.h"

// The name, as the linker spells it, of the function at a located address; or NULL. It is valid
// until the next call.
const char *symbol_table_function(const struct symbol *located);
