#include "rezzan/cookie.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/options.h"
#include "rezzan/token.h"

// Neighbours in the heap are neighbours here, so a run touches few pages. A cookie that finds no
// room among its tries stays unguarded.
enum { ENTRIES = 1 << 18, TRIES = 8, BYTES_PER_ENTRY = 32 };

struct entry {
  _Atomic uintptr_t cookie;
  size_t count;
};

static struct entry *table;
static bool has_plain_readers, has_guarded, may_have_loaded;
static unsigned long long reviewed_loads;

static struct entry *entry_at(uintptr_t cookie, unsigned attempt) {
  return &table[(cookie / BYTES_PER_ENTRY + attempt) % ENTRIES];
}

static struct entry *find(uintptr_t cookie) {
  for (unsigned attempt = 0; table && attempt < TRIES; attempt++)
    if (entry_at(cookie, attempt)->cookie == cookie) return entry_at(cookie, attempt);
  return NULL;
}

// An entry is left behind if a constructor throws, or if the block is freed in another way.
static struct entry *claim(uintptr_t cookie) {
  struct entry *left_behind = find(cookie);
  for (unsigned attempt = 0; !left_behind && attempt < TRIES; attempt++)
    if (atomic_compare_exchange_strong(&entry_at(cookie, attempt)->cookie, &(uintptr_t){0}, cookie))
      return entry_at(cookie, attempt);
  return left_behind;
}

// The cookie comes last in its padding, which is as long as the elements' alignment.
static bool starts_live_array(uintptr_t cookie) {
  struct heap_block block;
  for (size_t padding = REZZAN_WORD; (cookie + REZZAN_WORD) % padding == 0 && padding <= PAGE_BYTES;
       padding *= 2)
    if (heap_block_at(cookie + REZZAN_WORD - padding, &block))
      return !block.is_freed && block.family == HEAP_NEW_ARRAY;
  return false;
}

static void unguard_all(void) {
  for (size_t i = 0; has_guarded && i < ENTRIES; i++) {
    uintptr_t cookie = table[i].cookie;
    if (cookie && memory_probe(cookie) && starts_live_array(cookie) &&
        is_token_of(cookie, REZZAN_HEAP))
      *word_at(cookie) = table[i].count;
  }
  has_guarded = false;
}

static bool has_text(const char *text, size_t bytes, const char *part) {
  return REAL(memmem)(text, bytes, part, string_length(part));
}

// The executable's objects were examined when it was linked.
static bool deletes_plainly(const struct dl_phdr_info *file) {
  const char *path = file->dlpi_name;
  if (path[0] == '\0' || has_text(path, string_length(path), "/libstdc++.") ||
      has_text(path, string_length(path), "/libc++"))
    return false;
  uintptr_t names = 0;
  size_t bytes = 0;
  for (size_t i = 0; i < file->dlpi_phnum; i++) {
    if (file->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
    const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++) {
      if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
      if (entry->d_tag == DT_STRSZ) bytes = entry->d_un.d_val;
    }
  }
  // The loader relocates the entry where it can write to it.
  if (names < file->dlpi_addr) names += file->dlpi_addr;
  return has_text((const char *)names, bytes, REZZAN_ARRAY_DELETE_PREFIX) &&
         !has_text((const char *)names, bytes, "__rezzan_add_module");
}

static int review_file(struct dl_phdr_info *file, size_t info_bytes, void *loads) {
  (void)info_bytes;
  *(unsigned long long *)loads = file->dlpi_adds;
  if (file->dlpi_adds == reviewed_loads) return true;
  has_plain_readers |= deletes_plainly(file);
  return has_plain_readers;
}

static void review_libraries(void) {
  unsigned long long loads = 0;
  REAL(dl_iterate_phdr)(review_file, &loads);
  reviewed_loads = loads;
}

void cookie_note_module(uint32_t flags) {
  has_plain_readers |= flags & REZZAN_PLAIN_COOKIES;
  if (!(flags & REZZAN_GUARDS_COOKIES) || table || !options.poison_array_cookie) return;
  review_libraries();
  if (!has_plain_readers) table = (struct entry *)memory_map(ENTRIES * sizeof *table);
}

void cookie_before_loading(void) {
  may_have_loaded = true;
  unguard_all();
}

// Clang calls these after it has stored a cookie, and in place of loading one.
INTERFACE(void __asan_poison_cxx_array_cookie(size_t *address)) {
  uintptr_t cookie = (uintptr_t)address;
  if (!table || has_plain_readers || !starts_live_array(cookie)) return;
  if (may_have_loaded) review_libraries();
  struct entry *entry = has_plain_readers ? NULL : claim(cookie);
  if (!entry) return;
  entry->count = *address;
  has_guarded = true;
  *address = rezzan_token(cookie, REZZAN_HEAP);
}

INTERFACE(size_t __asan_load_cxx_array_cookie(size_t *address)) {
  uintptr_t cookie = (uintptr_t)address;
  struct entry *entry = find(cookie);
  size_t count = entry ? entry->count : 0;
  if (entry) entry->cookie = 0;
  if (!is_token(cookie)) return *address;
  // No destructor runs in a freed block, so that the double free is what is reported.
  if (!starts_live_array(cookie)) return 0;
  return *address = count;
}
