#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// One write per line, so that the messages of a parallel build do not interleave.
static void print_line(const char *level, const char *format, va_list arguments) {
  char text[8192];
  vsnprintf(text, sizeof text, format, arguments);
  fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, level, text);
}

#define PRINT_LINE(level, format)         \
  do {                                    \
    va_list arguments;                    \
    va_start(arguments, format);          \
    print_line(level, format, arguments); \
    va_end(arguments);                    \
  } while (0)

void message_error(const char *format, ...) { PRINT_LINE("error", format); }
void message_warning(const char *format, ...) { PRINT_LINE("warning", format); }
void message_hint(const char *format, ...) { PRINT_LINE("hint", format); }

void fail(const char *format, ...) {
  PRINT_LINE("error", format);
  exit(EXIT_FAILURE);
}

void fail_with_hint(const char *format, ...) {
  PRINT_LINE("hint", format);
  exit(EXIT_FAILURE);
}
