// Fuzzes the reader of ELF symbol tables, on the file that the argument names.
#include "fuzz/symbols.h"

#include <assert.h>
#include <string.h>

int main(int argc, char **argv) {
  assert(argc == 2);
  struct symbols symbols = symbols_load(argv[1]);
  for (size_t i = 0; i < symbols.count; i++) {
    const struct symbol *symbol = &symbols.items[i];
    assert(strlen(symbol->name) > 0);
    assert(symbols_find(&symbols, symbol->address) == symbol);
    assert(symbols_find(&symbols, symbol->address + symbol->bytes - 1) == symbol);
  }
  symbols_free(&symbols);
  return 0;
}
