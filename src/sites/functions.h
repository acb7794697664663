// The functions of an ELF file, as its unwind table bounds them. Unlike symbols, that table
// survives stripping; unlike a linear sweep, it never takes data for code.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct function {
  uint64_t address;
  const uint8_t *code;
  size_t bytes;
};

typedef void function_visitor(const struct function *function, void *context);

// Visits nothing if the file is unreadable or has no table in the usual encoding.
void functions_visit(const char *path, function_visitor *visit, void *context);
