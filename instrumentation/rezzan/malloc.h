// The C allocation functions, as far as other parts of the runtime care.
#pragma once

#include <stdbool.h>

// Whether the program defines malloc, free, calloc or realloc itself. Its blocks could then reach
// our functions, so those that remain hand everything to libc.
bool malloc_is_replaced(void);

// Ends the process with a message if libraries cannot see the executable's allocator.
void malloc_require_export(void);
