#include "fuzz/globals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"
#include "common/printable.h"
#include "fuzz/symbols.h"

enum { LONGEST_NAME = 1024 };

// Each module is read once, when it first matters, so that a rebuild cannot mix up the names.
static const struct symbols *module_symbols(uint32_t index, const struct control_module *module) {
  static struct {
    char path[CONTROL_NAME_BYTES + 1];
    struct symbols symbols;
  } loaded[CONTROL_MODULES];
  if (strncmp(loaded[index].path, module->path, CONTROL_NAME_BYTES) != 0) {
    memcpy(loaded[index].path, module->path, CONTROL_NAME_BYTES);
    symbols_free(&loaded[index].symbols);
    loaded[index].symbols = symbols_load(loaded[index].path);
  }
  return &loaded[index].symbols;
}

static bool holds(const struct control_module *module, const struct control_changed_page *page) {
  return page->address + 8 * sizeof page->changed > module->start && page->address < module->end;
}

// `changed` has a counter for each symbol, and a last one for bytes that no symbol names.
static void count_changes(const struct control_changed_page *page, uint64_t bias,
                          const struct symbols *symbols, uint64_t *changed) {
  for (size_t byte = 0; byte < 8 * sizeof page->changed; byte++) {
    if (!(page->changed[byte / 8] >> byte % 8 & 1)) continue;
    const struct symbol *symbol = symbols_find(symbols, page->address + byte - bias);
    changed[symbol ? (size_t)(symbol - symbols->items) : symbols->count]++;
  }
}

static void write_row(FILE *stream, const struct symbol *symbol, uint64_t changed,
                      const char *library) {
  char name[PRINTABLE_GROWTH * LONGEST_NAME + 1];
  printable(symbol->name, LONGEST_NAME, name);
  // Only the last column may hold spaces.
  for (char *space = name; (space = strchr(space, ' '));) *space = '_';
  fprintf(stream, "%10" PRIu64 " %10" PRIu64 "  %-32s  %s\n", symbol->bytes, changed, name,
          library);
}

static void write_module(const struct control_server *server, uint32_t index, FILE *stream) {
  const struct control_module *module = &server->status.modules[index];
  const struct control_observations *seen = &server->observations;
  const struct symbols *symbols = NULL;
  uint64_t *changed = NULL;
  for (uint32_t i = 0; i < seen->changed_page_count && i < CONTROL_CHANGED_PAGES; i++) {
    if (!holds(module, &seen->changed_pages[i])) continue;
    if (!symbols) {
      symbols = module_symbols(index, module);
      changed = checked_calloc(symbols->count + 1, sizeof *changed);
    }
    count_changes(&seen->changed_pages[i], module->bias, symbols, changed);
  }
  if (!symbols) return;

  const char *library = PRINTABLE(module->path);
  for (size_t i = 0; i < symbols->count; i++)
    if (changed[i]) write_row(stream, &symbols->items[i], changed[i], library);
  struct symbol unnamed = {.bytes = changed[symbols->count], .name = "(unnamed)"};
  if (unnamed.bytes) write_row(stream, &unnamed, unnamed.bytes, library);
  free(changed);
}

void globals_write(const struct control_server *server, FILE *stream) {
  for (uint32_t i = 0; i < server->status.module_count && i < CONTROL_MODULES; i++)
    write_module(server, i, stream);
}

bool globals_hold_llvm_counters(const struct control_server *server) {
  for (uint32_t i = 0; i < server->status.module_count && i < CONTROL_MODULES; i++)
    if (module_symbols(i, &server->status.modules[i])->has_llvm_counters) return true;
  return false;
}
