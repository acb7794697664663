// Text from the target, made safe for a terminal and for files of one record a line.
#pragma once

#include <stddef.h>

enum { PRINTABLE_GROWTH = 4 };

// Copies at most `limit` bytes of `text`, with backslashes and all but printable UTF-8 as \xNN, to
// `result`, which has room for PRINTABLE_GROWTH * limit + 1 bytes. Returns `result`.
const char *printable(const char *text, size_t limit, char *result);

// The same for an array that may lack its terminator. The copy lives to the end of the block.
#define PRINTABLE(array) \
  printable(array, sizeof(array), (char[PRINTABLE_GROWTH * sizeof(array) + 1]){0})
