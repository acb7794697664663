#include "fuzz/printable.h"

#include <stdio.h>

const char *printable(const char *text, size_t limit, char *result) {
  char *end = result;
  for (size_t i = 0; i < limit; i++) {
    unsigned char byte = text[i];  // Read once: the target may be changing it.
    if (!byte) break;
    if (byte < ' ' || byte == '\\' || byte == 0x7f)
      end += snprintf(end, PRINTABLE_GROWTH + 1, "\\x%02x", byte);
    else
      *end++ = (char)byte;
  }
  *end = '\0';
  return result;
}
