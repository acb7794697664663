// Turns code addresses into source positions by asking llvm-symbolizer. Callers hold the printer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Valid until the next lookup.
struct symbol {
  const char *function, *file;  // NULL if unknown.
  uint32_t line, column;        // 0 if unknown.
  const char *module;           // NULL if the address is in no loaded file.
  uintptr_t offset;             // In the module.
};

enum { SYMBOLIZER_MAX_INLINED = 32 };

// Fills in one symbol for each function that is inlined at `pc`, innermost first, and returns their
// number, at least 1. With symbolize=0 or without a symbolizer, it only names the module.
size_t symbolizer_lookup(uintptr_t pc, struct symbol symbols[SYMBOLIZER_MAX_INLINED]);

// The same, whatever the options say about reports.
size_t symbolizer_ask(uintptr_t pc, struct symbol symbols[SYMBOLIZER_MAX_INLINED]);

// Only names the module.
struct symbol symbolizer_locate(uintptr_t address);

// Takes FILE:LINE:COLUMN apart, where both numbers are optional.
void symbolizer_split_place(char *place, struct symbol *symbol);

// Whether a symbolizer was wanted and did not answer.
bool symbolizer_is_missing(void);

void symbolizer_stop(void);
