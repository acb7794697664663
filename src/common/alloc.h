// Allocation that ends the command instead of returning NULL. Results are released with free().
#pragma once

#include <stddef.h>

#include "common/message.h"

void *checked_calloc(size_t count, size_t size);
void *checked_realloc(void *block, size_t count, size_t size);
char *checked_strdup(const char *text);
PRINTF_LIKE char *checked_format(const char *format, ...);
