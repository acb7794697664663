// Finds functions in the loaded libraries by reading their symbol tables. dlsym would discard the
// program's pending dlerror, allocate when it fails, and before glibc 2.36 choose the oldest
// version of a function.

#include "rezzan/interpose.h"

#include <link.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"

struct library {
  uintptr_t base;
  const char *soname, *strings;
  const Elf64_Sym *symbols;
  const Elf64_Half *versions;
  const uint32_t *gnu_hash, *old_hash;
};

// Fills in the functions that have no address yet.
struct search {
  const char *library;
  struct real_function *begin, *end;
  bool is_past_executable;
  const Elf64_Sym *last_found;
};

static const Elf64_Phdr *dynamic_segment(const struct dl_phdr_info *module) {
  for (size_t i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC) return &module->dlpi_phdr[i];
  return NULL;
}

static struct library read_library(const struct dl_phdr_info *module) {
  struct library it = {.base = module->dlpi_addr, .soname = ""};
  const Elf64_Phdr *segment = dynamic_segment(module);
  if (!segment) return it;
  // The loader relocates the entries unless they are read-only.
  uintptr_t offset = segment->p_flags & PF_W ? 0 : it.base, soname = 0;
  for (const Elf64_Dyn *entry = (const void *)(it.base + segment->p_vaddr); entry->d_tag; entry++) {
    const void *address = (const void *)(offset + entry->d_un.d_ptr);
    switch (entry->d_tag) {
      case DT_SONAME: soname = entry->d_un.d_val; break;
      case DT_STRTAB: it.strings = address; break;
      case DT_SYMTAB: it.symbols = address; break;
      case DT_VERSYM: it.versions = address; break;
      case DT_GNU_HASH: it.gnu_hash = address; break;
      case DT_HASH: it.old_hash = address; break;
      default: break;
    }
  }
  if (it.strings) it.soname = it.strings + soname;
  return it;
}

// A symbol, if it is the default version of the function `name`.
static const Elf64_Sym *function_at(const struct library *it, uint32_t index, const char *name) {
  enum { HIDDEN_VERSION = 0x8000 };
  const Elf64_Sym *symbol = &it->symbols[index];
  if (symbol->st_shndx == SHN_UNDEF || (it->versions && it->versions[index] & HIDDEN_VERSION) ||
      !string_equal(it->strings + symbol->st_name, name))
    return NULL;
  unsigned type = ELF64_ST_TYPE(symbol->st_info);
  return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE ? symbol : NULL;
}

static void *address_of(const struct library *it, const Elf64_Sym *symbol) {
  void *address = (void *)(it->base + symbol->st_value);
  return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

static const Elf64_Sym *find_by_gnu_hash(const struct library *it, const char *name) {
  uint32_t hash = 5381;
  for (const char *next = name; *next; next++) hash = hash * 33 + (uint8_t)*next;
  uint32_t bucket_count = it->gnu_hash[0], first = it->gnu_hash[1], filter_words = it->gnu_hash[2];
  if (!bucket_count) return NULL;
  const uint32_t *buckets = it->gnu_hash + 4 + 2 * filter_words, *chains = buckets + bucket_count;
  for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
    uint32_t link = chains[index - first];  // A hash, with the low bit set at the end of a chain.
    const Elf64_Sym *found = (link | 1) == (hash | 1) ? function_at(it, index, name) : NULL;
    if (found || link & 1) return found;
  }
  return NULL;
}

static const Elf64_Sym *find_function(const struct library *it, const char *name) {
  if (!it->symbols) return NULL;
  if (it->gnu_hash) return find_by_gnu_hash(it, name);
  const Elf64_Sym *found = NULL;
  for (uint32_t index = 0; it->old_hash && index < it->old_hash[1] && !found; index++)
    found = function_at(it, index, name);
  return found;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context) {
  (void)size;
  struct search *search = context;
  bool is_library = search->is_past_executable;
  search->is_past_executable = true;
  struct library it = read_library(module);
  // The vDSO has some of libc's names, but sets no errno.
  bool is_wanted = search->library ? string_equal(it.soname, search->library)
                                   : !string_equal(it.soname, "linux-vdso.so.1");
  if (!is_library || !is_wanted) return false;
  bool has_all = true;
  for (struct real_function *each = search->begin; each < search->end; each++) {
    if (!each->address && (search->last_found = find_function(&it, each->name)))
      each->address = address_of(&it, search->last_found);
    has_all &= each->address != NULL;
  }
  return has_all;
}

void *real_find_in(const char *library, const char *name) {
  struct real_function function = {NULL, name};
  dl_iterate_phdr(search_module, &(struct search){library, &function, &function + 1, false, NULL});
  return function.address;
}

void *real_symbol_in(const char *library, const char *name) {
  struct real_function function = {NULL, name};
  struct search search = {library, &function, &function + 1, false, NULL};
  dl_iterate_phdr(search_module, &search);
  return (void *)search.last_found;
}

void *real_resolve(struct real_function *function) {
  function->address = real_find_in(NULL, function->name);
  if (!function->address) {
    text_print(2, "ReZZan: error: no library defines %s\n", function->name);
    raw_syscall(SYS_exit_group, 1);
  }
  return function->address;
}

void real_resolve_all(void) {
  extern struct real_function __start_rezzan_real[] __attribute__((visibility("hidden")));
  extern struct real_function __stop_rezzan_real[] __attribute__((visibility("hidden")));
  dl_iterate_phdr(search_module,
                  &(struct search){NULL, __start_rezzan_real, __stop_rezzan_real, false, NULL});
}
