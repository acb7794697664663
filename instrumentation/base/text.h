// Formatting into a fixed buffer and parsing of numbers, without stdio, locale or allocation.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// The base layer is linked statically into users' programs, so its names stay out of their way.
#define text_format __afl_rewind_text_format
#define text_vformat __afl_rewind_text_vformat
#define text_print __afl_rewind_text_print
#define text_parse __afl_rewind_text_parse

// Knows %s %.*s %c %d %u %x %p %%, a width with optional zero padding, and the sizes l and z.
// Cuts what does not fit, always terminates, and returns the length stored. `capacity` is not 0.
__attribute__((format(printf, 3, 4))) size_t text_format(char *buffer, size_t capacity,
                                                         const char *format, ...);
size_t text_vformat(char *buffer, size_t capacity, const char *format, va_list arguments);

// Formats at most 1023 bytes and writes them to `fd`.
__attribute__((format(printf, 2, 3))) void text_print(int fd, const char *format, ...);

// Reads digits in `base` (up to 16) and moves `*cursor` past them. Saturates on overflow.
uint64_t text_parse(const char **cursor, unsigned base);
