#include "rezzan/symbol_table.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/syscall.h"

// The file of the last question.
static struct {
  uint64_t path_hash;
  const char *bytes;
  size_t size;
} file;

static void map_file(const char *path) {
  uint64_t path_hash = bytes_hash(path, string_length(path));
  if (path_hash == file.path_hash) return;
  if (file.size) raw_syscall(SYS_munmap, file.bytes, file.size);
  long descriptor = raw_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC);
  long size = raw_syscall(SYS_lseek, descriptor, 0, SEEK_END);
  long bytes = raw_syscall(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  raw_syscall(SYS_close, descriptor);
  file.path_hash = path_hash;
  file.bytes = (const char *)bytes;
  file.size = syscall_failed(bytes) ? 0 : size;
}

// NULL if the file is too short.
static const void *part(uint64_t offset, uint64_t bytes) {
  return offset < file.size && bytes <= file.size - offset ? file.bytes + offset : NULL;
}

static const char *search(const Elf64_Shdr *table, const Elf64_Shdr *strings, uintptr_t offset) {
  const Elf64_Sym *symbols = part(table->sh_offset, table->sh_size);
  const char *names = part(strings->sh_offset, strings->sh_size);
  if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1]) return NULL;
  for (const Elf64_Sym *each = symbols; each < symbols + table->sh_size / sizeof *each; each++)
    if (offset - each->st_value < each->st_size && ELF64_ST_TYPE(each->st_info) == STT_FUNC &&
        each->st_name < strings->sh_size)
      return names + each->st_name;
  return NULL;
}

const char *symbol_table_function(const struct symbol *located) {
  if (!located->module) return NULL;
  map_file(located->module);
  const Elf64_Ehdr *header = part(0, sizeof *header);
  const Elf64_Shdr *sections =
      header ? part(header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
  const char *name = NULL;
  for (size_t i = 0; sections && i < header->e_shnum && !name; i++)
    if ((sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM) &&
        sections[i].sh_link < header->e_shnum)
      name = search(&sections[i], &sections[sections[i].sh_link], located->offset);
  return name;
}
