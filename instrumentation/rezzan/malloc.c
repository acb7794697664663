// The C allocation functions. They behave as glibc's do, but usable sizes are exact.

#include "rezzan/malloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/report.h"

#define INLINE __attribute__((always_inline)) static inline

// Our definitions under names that a program's own cannot take over.
#define OWN(name) static __typeof__(name) own_##name __attribute__((alias(#name)))
OWN(malloc);
OWN(free);
OWN(calloc);
OWN(realloc);

bool malloc_is_replaced(void) {
  return is_overridden(malloc, own_malloc) || is_overridden(free, own_free) ||
         is_overridden(calloc, own_calloc) || is_overridden(realloc, own_realloc);
}

void malloc_require_export(void) {
  if (malloc_is_replaced() || dlsym(RTLD_DEFAULT, "malloc") == malloc) return;
  text_print(2,
             "ReZZan: error: the program hides the sanitizer's malloc from its libraries\n"
             "hint: link it without the option or version script that makes symbols local\n");
  raw_syscall(SYS_exit_group, 1);
}

INLINE void *or_fail(void *block, size_t bytes) {
  if (block) return block;
  if (!options.allocator_may_return_null) report_failed_allocation(bytes);
  errno = ENOMEM;
  return NULL;
}

// Inlined, so that a recorded trace starts at the function that the program called.
INLINE void *allocate(size_t bytes, size_t alignment) {
  return or_fail(heap_allocate(bytes, alignment, HEAP_MALLOC, trace_here()), bytes);
}

static size_t product(size_t count, size_t bytes) {
  size_t total;
  return __builtin_mul_overflow(count, bytes, &total) ? SIZE_MAX : total;
}

INTERPOSE void *malloc(size_t bytes) {
  return malloc_is_replaced() ? REAL(malloc)(bytes) : allocate(bytes, HEAP_ALIGNMENT);
}

INTERPOSE void *calloc(size_t count, size_t bytes) {
  if (malloc_is_replaced()) return REAL(calloc)(count, bytes);
  size_t total = product(count, bytes);
  return or_fail(heap_allocate_zeroed(total, trace_here()), total);
}

INTERPOSE void free(void *pointer) {
  if (!pointer) return;
  if (malloc_is_replaced())
    REAL(free)(pointer);
  else
    heap_free(pointer, HEAP_MALLOC, trace_here());
}

// A block always moves, so that stale pointers to it are found.
INTERPOSE void *realloc(void *pointer, size_t bytes) {
  if (malloc_is_replaced()) return REAL(realloc)(pointer, bytes);
  if (!pointer) return allocate(bytes, HEAP_ALIGNMENT);
  struct heap_block old;
  if (!heap_block_at((uintptr_t)pointer, &old) || old.is_freed) report_bad_free((uintptr_t)pointer);
  void *moved = NULL;
  if (bytes) {
    if (!(moved = allocate(bytes, HEAP_ALIGNMENT))) return NULL;
    REAL(memmove)(moved, pointer, min_size(bytes, old.bytes));
  }
  heap_free(pointer, HEAP_MALLOC, trace_here());
  return moved;
}

// As in glibc, an alignment that is no power of two is rounded up to one.
INLINE void *allocate_aligned(size_t alignment, size_t bytes) {
  if (malloc_is_replaced()) return REAL(memalign)(alignment, bytes);
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return NULL;
  }
  size_t power = HEAP_ALIGNMENT;
  while (power < alignment) power *= 2;
  return allocate(bytes, power);
}

INTERPOSE void *memalign(size_t alignment, size_t bytes) {
  return allocate_aligned(alignment, bytes);
}

INTERPOSE void *aligned_alloc(size_t alignment, size_t bytes) {
  return allocate_aligned(alignment, bytes);
}

INTERPOSE void *valloc(size_t bytes) { return allocate_aligned(PAGE_BYTES, bytes); }

INTERPOSE void *pvalloc(size_t bytes) {
  return allocate_aligned(PAGE_BYTES, max_size(bytes, round_up(bytes, PAGE_BYTES)));
}

INTERPOSE int posix_memalign(void **result, size_t alignment, size_t bytes) {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
  access_check(result, sizeof *result, ACCESS_WRITE);
  void *block = allocate_aligned(alignment, bytes);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

INTERPOSE size_t malloc_usable_size(void *pointer) {
  if (malloc_is_replaced()) return REAL(malloc_usable_size)(pointer);
  if (!pointer) return 0;
  struct heap_block block;
  if (!heap_block_at((uintptr_t)pointer, &block) || block.is_freed)
    report_bad_usable_size((uintptr_t)pointer);
  return block.bytes;
}

void *__rezzan_copy_input(const void *data, size_t bytes) {
  void *copy = heap_allocate(bytes, HEAP_ALIGNMENT, HEAP_MALLOC, trace_here());
  if (!copy) report_failed_allocation(bytes);
  return REAL(memmove)(copy, data, bytes);
}

void __rezzan_free_input(void *copy) { heap_free(copy, HEAP_MALLOC, trace_here()); }
