// Messages to the user, one line each on standard error, prefixed with the command's name.
#pragma once

#include <stdnoreturn.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

// An error says what failed and with which value; a hint after it says what to try.
PRINTF_LIKE void message_error(const char *format, ...);
PRINTF_LIKE void message_warning(const char *format, ...);
PRINTF_LIKE void message_hint(const char *format, ...);

// Print an error, or the hint that follows one, and exit with status 1.
PRINTF_LIKE noreturn void fail(const char *format, ...);
PRINTF_LIKE noreturn void fail_with_hint(const char *format, ...);
