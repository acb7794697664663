#include "fuzz/symbols.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"

// Of the aliases at one address, the largest comes first, and then the one that a user would write.
static int compare_symbols(const void *left_symbol, const void *right_symbol) {
  const struct symbol *left = left_symbol, *right = right_symbol;
  if (left->address != right->address) return left->address < right->address ? -1 : 1;
  if (left->bytes != right->bytes) return left->bytes > right->bytes ? -1 : 1;
  int underscores = (int)strspn(left->name, "_") - (int)strspn(right->name, "_");
  return underscores ? underscores : strcmp(left->name, right->name);
}

static void sort_and_drop_overlaps(struct symbols *symbols) {
  qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_symbols);
  size_t kept = 0;
  for (size_t i = 0; i < symbols->count; i++) {
    const struct symbol *last = kept ? &symbols->items[kept - 1] : NULL;
    if (!last || symbols->items[i].address - last->address >= last->bytes)
      symbols->items[kept++] = symbols->items[i];
  }
  symbols->count = kept;
}

static bool is_variable(const GElf_Sym *entry) {
  return GELF_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_shndx != SHN_UNDEF &&
         entry->st_size > 0 && entry->st_size <= UINT64_MAX - entry->st_value;
}

static Elf_Scn *find_table(Elf *elf, GElf_Shdr *header) {
  Elf_Scn *table = NULL;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Word type = gelf_getshdr(section, header) ? header->sh_type : SHT_NULL;
    if (type == SHT_SYMTAB || (type == SHT_DYNSYM && !table)) table = section;
  }
  return table && gelf_getshdr(table, header) ? table : NULL;
}

static bool has_section(Elf *elf, const char *wanted) {
  size_t names;
  GElf_Shdr header;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    if (!gelf_getshdr(section, &header) || header.sh_size == 0) continue;
    const char *name = elf_strptr(elf, names, header.sh_name);
    if (name && strcmp(name, wanted) == 0) return true;
  }
  return false;
}

static void read_table(struct symbols *symbols) {
  GElf_Shdr header;
  Elf_Scn *table = find_table(symbols->elf, &header);
  Elf_Data *entries = table ? elf_getdata(table, NULL) : NULL;
  if (!entries) return;
  size_t count = entries->d_size / gelf_fsize(symbols->elf, ELF_T_SYM, 1, EV_CURRENT);
  symbols->items = checked_calloc(count + 1, sizeof *symbols->items);
  GElf_Sym entry;
  for (size_t i = 0; i < count && gelf_getsym(entries, (int)i, &entry); i++) {
    const char *name = elf_strptr(symbols->elf, header.sh_link, entry.st_name);
    if (is_variable(&entry) && name && *name)
      symbols->items[symbols->count++] = (struct symbol){entry.st_value, entry.st_size, name};
  }
  sort_and_drop_overlaps(symbols);
}

struct symbols symbols_load(const char *path) {
  struct symbols symbols = {0};
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return symbols;
  elf_version(EV_CURRENT);
  // The file is read and not mapped, because a build may truncate it at any time.
  symbols.elf = elf_begin(fd, ELF_C_READ, NULL);
  if (symbols.elf) read_table(&symbols);
  symbols.has_llvm_counters = symbols.elf && has_section(symbols.elf, "__llvm_prf_cnts");
  elf_cntl(symbols.elf, ELF_C_FDDONE);
  close(fd);
  return symbols;
}

void symbols_free(struct symbols *symbols) {
  free(symbols->items);
  elf_end(symbols->elf);
  *symbols = (struct symbols){0};
}

static int compare_address(const void *key, const void *item) {
  uint64_t address = *(const uint64_t *)key;
  const struct symbol *symbol = item;
  if (address < symbol->address) return -1;
  return address - symbol->address >= symbol->bytes;
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address) {
  if (symbols->count == 0) return NULL;
  return bsearch(&address, symbols->items, symbols->count, sizeof *symbols->items, compare_address);
}
