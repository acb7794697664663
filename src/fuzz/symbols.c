#include "fuzz/symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"

// The file is read and not mapped, because a build may truncate it at any time.
struct elf_file {
  int fd;
  uint64_t bytes;
};

// Returns a copy of part of the file with a zero byte after it, or NULL.
static void *read_part(struct elf_file file, uint64_t offset, uint64_t bytes) {
  if (offset > file.bytes || bytes > file.bytes - offset) return NULL;
  char *part = checked_calloc(bytes + 1, 1);
  if (pread(file.fd, part, bytes, (off_t)offset) == (ssize_t)bytes) return part;
  free(part);
  return NULL;
}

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

static bool is_variable(const Elf64_Sym *entry) {
  return ELF64_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_shndx != SHN_UNDEF &&
         entry->st_size > 0 && entry->st_size <= UINT64_MAX - entry->st_value;
}

static struct symbols read_table(struct elf_file file, const Elf64_Shdr *table,
                                 const Elf64_Shdr *strings) {
  struct symbols symbols = {.names = read_part(file, strings->sh_offset, strings->sh_size)};
  Elf64_Sym *entries = read_part(file, table->sh_offset, table->sh_size);
  size_t count = entries && symbols.names ? table->sh_size / sizeof *entries : 0;
  symbols.items = checked_calloc(count + 1, sizeof *symbols.items);
  for (size_t i = 0; i < count; i++) {
    const Elf64_Sym *entry = &entries[i];
    if (is_variable(entry) && entry->st_name < strings->sh_size && symbols.names[entry->st_name])
      symbols.items[symbols.count++] =
          (struct symbol){entry->st_value, entry->st_size, symbols.names + entry->st_name};
  }
  free(entries);
  sort_and_drop_overlaps(&symbols);
  return symbols;
}

static struct symbols read_symbols(struct elf_file file) {
  struct symbols symbols = {0};
  Elf64_Ehdr header;
  if (pread(file.fd, &header, sizeof header, 0) != sizeof header ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
    return symbols;
  Elf64_Shdr *sections = read_part(file, header.e_shoff, header.e_shnum * sizeof *sections);
  const Elf64_Shdr *table = NULL;
  for (size_t i = 0; sections && i < header.e_shnum; i++)
    if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
      table = &sections[i];
  if (table && table->sh_link < header.e_shnum)
    symbols = read_table(file, table, &sections[table->sh_link]);
  free(sections);
  return symbols;
}

struct symbols symbols_load(const char *path) {
  struct symbols symbols = {0};
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return symbols;
  struct stat status;
  if (fstat(fd, &status) == 0) symbols = read_symbols((struct elf_file){fd, status.st_size});
  close(fd);
  return symbols;
}

void symbols_free(struct symbols *symbols) {
  free(symbols->items);
  free(symbols->names);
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
