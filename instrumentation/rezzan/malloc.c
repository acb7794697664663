// The C allocation functions. They behave as glibc's do, but usable sizes are exact.
//
// Each also has the name __interceptor_NAME, for programs that define the function themselves and
// pass calls on. What such a program does not define must fit in: blocks are freed by whoever owns
// them, and come from libc until the program is seen to pass calls on to us.

#include "rezzan/malloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "rezzan/entry.h"
#include "rezzan/fatal.h"
#include "rezzan/heap.h"
#include "rezzan/poison.h"
#include "rezzan/report.h"
#include "rezzan/watch.h"

#define INLINE __attribute__((always_inline)) static inline

// Our definitions under names that a program's own cannot take over.
#define OWN(name) static __typeof__(name) own_##name __attribute__((alias(#name)))
OWN(malloc);
OWN(free);
OWN(calloc);
OWN(realloc);

static enum { UNKNOWN, OURS, REPLACED, PASSED_ON } allocator;

bool malloc_is_replaced(void) {
  if (__builtin_expect(allocator == OURS, true)) return false;
  if (allocator == UNKNOWN)
    allocator = is_overridden(malloc, own_malloc) || is_overridden(free, own_free) ||
                        is_overridden(calloc, own_calloc) || is_overridden(realloc, own_realloc)
                    ? REPLACED
                    : OURS;
  return allocator != OURS;
}

INLINE bool is_from_libc(void) {
  return allocator != OURS && malloc_is_replaced() && allocator == REPLACED;
}

INLINE bool belongs_to_libc(const void *pointer) {
  return malloc_is_replaced() && !heap_has((uintptr_t)pointer);
}

void malloc_require_export(void) {
  if (malloc_is_replaced() || dlsym(RTLD_DEFAULT, "malloc") == malloc) return;
  fatal(
      "the program hides the sanitizer's malloc from its libraries\n"
      "hint: link it without the option or version script that makes symbols local");
}

INLINE void *or_fail(void *block, size_t bytes) {
  if (block) return watch_allocated(block, bytes);
  if (!options.allocator_may_return_null) report_failed_allocation(bytes);
  errno = ENOMEM;
  return NULL;
}

// Inlined, so that a recorded trace starts at the function that the program called.
INLINE void *allocate(size_t bytes, size_t alignment) {
  return or_fail(heap_allocate(bytes, alignment, HEAP_MALLOC, trace_here()), bytes);
}

INLINE void release(void *pointer) {
  if (watch_freeing(pointer)) heap_free(pointer, trace_here());
}

static void refuse(const char *error, size_t first, size_t second) {
  if (!options.allocator_may_return_null) report_bad_request(error, first, second);
}

INLINE size_t product(const char *error, size_t count, size_t bytes) {
  size_t total;
  if (!__builtin_mul_overflow(count, bytes, &total)) return total;
  refuse(error, count, bytes);
  return SIZE_MAX;
}

// Defines both names. The caller's `body` is inlined into each.
#define ALLOCATOR(type, name, body, parameters, ...)           \
  INTERPOSE type name parameters { return body(__VA_ARGS__); } \
  INTERFACE(type __interceptor_##name parameters) {            \
    if (malloc_is_replaced()) allocator = PASSED_ON;           \
    return body(__VA_ARGS__);                                  \
  }

INLINE void *do_malloc(size_t bytes) {
  return is_from_libc() ? REAL(malloc)(bytes) : allocate(bytes, 0);
}

INLINE void *do_calloc(size_t count, size_t bytes) {
  if (is_from_libc()) return REAL(calloc)(count, bytes);
  size_t total = product("calloc-overflow", count, bytes);
  return or_fail(heap_allocate_zeroed(total, trace_here()), total);
}

INLINE void do_free(void *pointer) {
  if (pointer) belongs_to_libc(pointer) ? REAL(free)(pointer) : release(pointer);
}

// A block always moves, so that stale pointers to it are found.
INLINE void *do_realloc(void *pointer, size_t bytes) {
  if (!pointer) return do_malloc(bytes);
  if (belongs_to_libc(pointer)) return REAL(realloc)(pointer, bytes);
  struct heap_block old;
  if (!heap_block_at((uintptr_t)pointer, &old) || old.is_freed) {
    report_bad_free((uintptr_t)pointer);
    return NULL;
  }
  void *moved = NULL;
  if (bytes || !options.allocator_frees_and_returns_null_on_realloc_zero) {
    if (!(moved = allocate(max_size(bytes, 1), 0))) return NULL;
    if (poison_is_used) poison_lift((struct range){old.begin, old.begin + old.bytes});
    REAL(memmove)(moved, pointer, min_size(bytes, old.bytes));
  }
  release(pointer);
  return moved;
}

// As in glibc, an alignment that is no power of two is rounded up to one.
INLINE void *do_memalign(size_t alignment, size_t bytes) {
  if (is_from_libc()) return REAL(memalign)(alignment, bytes);
  if (alignment & (alignment - 1)) refuse("invalid-allocation-alignment", alignment, bytes);
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return NULL;
  }
  size_t power = HEAP_ALIGNMENT;
  while (power < alignment) power *= 2;
  return allocate(bytes, power);
}

INLINE void *do_aligned_alloc(size_t alignment, size_t bytes) {
  if (__builtin_popcountl(alignment) != 1 || bytes % alignment)
    refuse("invalid-aligned-alloc-alignment", alignment, bytes);
  return do_memalign(alignment, bytes);
}

INLINE void *do_pvalloc(size_t bytes) {
  if (round_up(bytes, PAGE_BYTES) < bytes) refuse("pvalloc-overflow", bytes, PAGE_BYTES);
  return do_memalign(PAGE_BYTES, max_size(bytes, round_up(bytes ?: 1, PAGE_BYTES)));
}

INLINE int do_posix_memalign(void **result, size_t alignment, size_t bytes) {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1))) {
    refuse("invalid-posix-memalign-alignment", alignment, bytes);
    return EINVAL;
  }
  access_check(result, sizeof *result, ACCESS_WRITE);
  void *block = do_memalign(alignment, bytes);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

INLINE size_t do_usable_size(void *pointer) {
  if (!pointer) return 0;
  if (belongs_to_libc(pointer)) return REAL(malloc_usable_size)(pointer);
  struct heap_block block;
  if (heap_block_at((uintptr_t)pointer, &block) && !block.is_freed) return block.bytes;
  if (options.check_malloc_usable_size)
    report_bad_size_query("malloc_usable_size", (uintptr_t)pointer);
  return 0;
}

// clang-format off
ALLOCATOR(void *, malloc, do_malloc, (size_t bytes), bytes)
ALLOCATOR(void *, calloc, do_calloc, (size_t count, size_t bytes), count, bytes)
ALLOCATOR(void, free, do_free, (void *pointer), pointer)
ALLOCATOR(void *, realloc, do_realloc, (void *pointer, size_t bytes), pointer, bytes)
ALLOCATOR(void *, memalign, do_memalign, (size_t alignment, size_t bytes), alignment, bytes)
ALLOCATOR(void *, aligned_alloc, do_aligned_alloc, (size_t alignment, size_t bytes), alignment, bytes)
ALLOCATOR(void *, valloc, do_memalign, (size_t bytes), PAGE_BYTES, bytes)
ALLOCATOR(void *, pvalloc, do_pvalloc, (size_t bytes), bytes)
ALLOCATOR(int, posix_memalign, do_posix_memalign, (void **result, size_t alignment, size_t bytes),
          result, alignment, bytes)
ALLOCATOR(size_t, malloc_usable_size, do_usable_size, (void *pointer), pointer)
// clang-format on

#if __GLIBC_PREREQ(2, 43)
// Like libc's, these go through the program's free if there is one.
INLINE void do_free_sized(void *pointer, size_t bytes) {
  if (malloc_is_replaced()) return free(pointer);
  struct heap_block block;
  if (pointer && heap_block_at((uintptr_t)pointer, &block) && !block.is_freed &&
      block.bytes != bytes)
    report_mismatched_free_size(&block, bytes);
  do_free(pointer);
}

INTERPOSE void free_sized(void *pointer, size_t bytes) { do_free_sized(pointer, bytes); }

INTERPOSE void free_aligned_sized(void *pointer, size_t alignment, size_t bytes) {
  (void)alignment;
  do_free_sized(pointer, bytes);
}
#endif

INTERFACE(void *__libc_memalign(size_t alignment, size_t bytes)) {
  return malloc_is_replaced() ? REAL(memalign)(alignment, bytes) : do_memalign(alignment, bytes);
}

// Like libc's, it goes through the program's realloc if there is one.
INTERPOSE void *reallocarray(void *pointer, size_t count, size_t bytes) {
  size_t total = product("reallocarray-overflow", count, bytes);
  return malloc_is_replaced() ? realloc(pointer, total) : do_realloc(pointer, total);
}
