// A program's version script with `local: *` would hide the runtime's malloc from libc, and its
// entry points from instrumented libraries. The linker gets an amended copy instead.
#pragma once

#include "common/string_list.h"

// Replaces each such script in the compiler's `arguments`. `exports` is the path of the runtime's
// dynamic list.
void version_scripts_amend(struct string_list *arguments, const char *exports);
