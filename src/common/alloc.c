#include "common/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *block) {
  if (!block) fail("out of memory");
  return block;
}

void *checked_calloc(size_t count, size_t size) { return checked(calloc(count, size)); }

void *checked_realloc(void *block, size_t count, size_t size) {
  return checked(reallocarray(block, count ? count : 1, size));
}

char *checked_strdup(const char *text) { return checked(strdup(text)); }

char *checked_format(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return checked(length < 0 ? NULL : text);
}
