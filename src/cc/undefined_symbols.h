// An instrumented library leaves symbols for the executable to define: the engine's and ASan's
// interface. The engine drops two spellings of the linker options that forbid this.
#pragma once

#include "common/string_list.h"

// Removes every spelling of those options from a compiler's `arguments`.
void undefined_symbols_allow(struct string_list *arguments);
