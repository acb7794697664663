// The variables that an ELF file names in its symbol table.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol {
  uint64_t address, bytes;
  const char *name;
};

struct symbols {
  struct symbol *items;  // By address, and not overlapping.
  size_t count;
  bool has_llvm_counters;
  struct Elf *elf;  // Holds the names.
};

// Reads the full table, or the dynamic one of a stripped file. A file that is missing or malformed
// has no symbols.
struct symbols symbols_load(const char *path);
void symbols_free(struct symbols *symbols);

// The variable that holds `address`, or NULL.
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
