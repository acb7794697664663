#include "rezzan/modules.h"

#include <link.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "rezzan/cookie.h"
#include "rezzan/fatal.h"
#include "rezzan/heap.h"
#include "rezzan/lock.h"
#include "rezzan/report.h"
#include "rezzan/this_module.h"
#include "rezzan/words.h"

static struct rezzan_module *modules;

struct segment_search {
  uintptr_t address;
  struct segment *found;
};

static struct range pages_of(const struct dl_phdr_info *file, const ElfW(Phdr) * header) {
  uintptr_t begin = file->dlpi_addr + header->p_vaddr, end = begin + header->p_memsz;
  // The loader leaves the last partial page of RELRO writable.
  return (struct range){round_down(begin, PAGE_BYTES), header->p_type == PT_GNU_RELRO
                                                           ? round_down(end, PAGE_BYTES)
                                                           : round_up(end, PAGE_BYTES)};
}

static int protection_of(const ElfW(Phdr) * header) {
  return (header->p_flags & PF_R ? PROT_READ : 0) | (header->p_flags & PF_W ? PROT_WRITE : 0) |
         (header->p_flags & PF_X ? PROT_EXEC : 0);
}

static int search_file(struct dl_phdr_info *file, size_t info_bytes, void *data) {
  (void)info_bytes;
  const struct segment_search *search = data;
  struct segment *found = search->found;
  struct range relro = {0, 0};
  for (const ElfW(Phdr) *header = file->dlpi_phdr; header < file->dlpi_phdr + file->dlpi_phnum;
       header++) {
    struct range pages = pages_of(file, header);
    if (header->p_type == PT_GNU_RELRO) relro = pages;
    if (header->p_type == PT_LOAD && range_has(pages, search->address))
      *found = (struct segment){pages, protection_of(header), file->dlpi_addr, file->dlpi_name};
  }
  if (range_has(relro, search->address)) {
    found->range = relro;
    found->protection = PROT_READ;
  } else if (range_has(found->range, relro.begin)) {
    if (search->address < relro.begin) found->range.end = relro.begin;
    if (search->address >= relro.end) found->range.begin = relro.end;
  }
  return found->path != NULL;
}

bool modules_find_segment(uintptr_t address, struct segment *segment) {
  *segment = (struct segment){0};
  return REAL(dl_iterate_phdr)(search_file, &(struct segment_search){address, segment});
}

static struct range storage_of(const struct rezzan_global *global) {
  uintptr_t begin = (uintptr_t)&global->storage + global->storage;
  return (struct range){
      begin, begin + global->left + round_up(global->bytes, REZZAN_WORD) + global->right};
}

static void add_redzones(const struct rezzan_global *global) {
  struct range storage = storage_of(global);
  words_fill_tokens(storage.begin, storage.begin + global->left, REZZAN_GLOBAL);
  words_fill_tokens(storage.end - global->right, storage.end, REZZAN_GLOBAL);
  if (global->is_byte_precise) set_boundary(storage.begin + global->left + global->bytes);
}

static void protect(const struct segment *segment, int extra) {
  long result = raw_syscall(SYS_mprotect, segment->range.begin,
                            segment->range.end - segment->range.begin, segment->protection | extra);
  if (result != 0) fatal("cannot put redzones around constants: mprotect gave errno %ld", -result);
}

// Guards the globals of one segment after another, in the order of their addresses.
static void guard_globals(const struct rezzan_module *module) {
  struct segment segment = {0};
  for (;;) {
    uintptr_t lowest = UINTPTR_MAX;
    for (const struct rezzan_global *each = module->globals; each < module->globals_end; each++)
      if (storage_of(each).begin >= segment.range.end)
        lowest = min_size(lowest, storage_of(each).begin);
    if (!modules_find_segment(lowest, &segment)) return;
    bool is_constant = !(segment.protection & PROT_WRITE);
    if (is_constant) protect(&segment, PROT_WRITE);
    for (const struct rezzan_global *each = module->globals; each < module->globals_end; each++)
      if (range_has(segment.range, storage_of(each).begin)) add_redzones(each);
    if (is_constant) protect(&segment, 0);
    // The executable is never unloaded.
    if (module == &this_module) memory_remember(segment.range);
  }
}

void __rezzan_add_module(struct rezzan_module *module) {
  uint32_t flags = 0;
  for (const struct rezzan_unit *unit = module->units; unit < module->units_end; unit++)
    flags |= unit->flags;
  if (flags & REZZAN_BYTE_PRECISE) heap_be_byte_precise();
  if (flags & REZZAN_RECOVERS) report_allow_recovery();
  cookie_note_module(flags);
  if (options.report_globals) guard_globals(module);
  bool is_held = lock_enter();
  module->next = modules;
  modules = module;
  lock_leave(is_held);
}

void __rezzan_remove_module(struct rezzan_module *module) {
  bool is_held = lock_enter();
  struct rezzan_module **link = &modules;
  while (*link && *link != module) link = &(*link)->next;
  if (*link) *link = module->next;
  lock_leave(is_held);
}

// The records share a mapping with the constants, so every fork would copy their page tables. They
// hold no relocation, and come back from the file if a report needs them.
static void drop_records(const struct rezzan_module *module) {
  uintptr_t begin = round_up((uintptr_t)module->globals, PAGE_BYTES);
  uintptr_t end = round_down((uintptr_t)module->globals_end, PAGE_BYTES);
  if (begin < end) raw_syscall(SYS_madvise, begin, end - begin, MADV_DONTNEED);
}

void modules_init(void) {
  __rezzan_add_module(&this_module);
  drop_records(&this_module);
}

static const struct rezzan_global *record_around(uintptr_t address) {
  for (const struct rezzan_module *module = modules; module; module = module->next)
    for (const struct rezzan_global *each = module->globals; each < module->globals_end; each++)
      if (range_has(storage_of(each), address)) return each;
  return NULL;
}

bool modules_find_global(uintptr_t address, struct global *global) {
  bool is_held = lock_enter();
  const struct rezzan_global *record = record_around(address);
  lock_leave(is_held);
  if (!record) return false;
  const char *name = (const char *)&record->name + record->name;
  *global = (struct global){storage_of(record).begin + record->left, record->bytes, name,
                            name + string_length(name) + 1};
  return true;
}
