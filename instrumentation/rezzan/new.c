// C++'s replaceable allocation functions, under their mangled names, so that the runtime needs no
// C++ library.
//
// If the program replaces any of them, or malloc, the rest fall back on each other and on malloc as
// the standard prescribes. Its own operators then see every call that they would see without us.

#include <malloc.h>

#include "rezzan/catch.h"
#include "rezzan/heap.h"
#include "rezzan/linked.h"
#include "rezzan/malloc.h"
#include "rezzan/report.h"
#include "rezzan/watch.h"

#define INLINE __attribute__((always_inline)) static inline

typedef const struct nothrow *nothrow_t;
typedef void (*new_handler)(void);

// X(result, name, mangled name, parameters)
#define OPERATORS(X)                                                                            \
  X(void *, new_one, "_Znwm", size_t)                                                           \
  X(void *, new_array, "_Znam", size_t)                                                         \
  X(void *, new_one_aligned, "_ZnwmSt11align_val_t", size_t, size_t)                            \
  X(void *, new_array_aligned, "_ZnamSt11align_val_t", size_t, size_t)                          \
  X(void *, try_one, "_ZnwmRKSt9nothrow_t", size_t, nothrow_t)                                  \
  X(void *, try_array, "_ZnamRKSt9nothrow_t", size_t, nothrow_t)                                \
  X(void *, try_one_aligned, "_ZnwmSt11align_val_tRKSt9nothrow_t", size_t, size_t, nothrow_t)   \
  X(void *, try_array_aligned, "_ZnamSt11align_val_tRKSt9nothrow_t", size_t, size_t, nothrow_t) \
  X(void, delete_one, "_ZdlPv", void *)                                                         \
  X(void, delete_array, "_ZdaPv", void *)                                                       \
  X(void, delete_one_aligned, "_ZdlPvSt11align_val_t", void *, size_t)                          \
  X(void, delete_array_aligned, "_ZdaPvSt11align_val_t", void *, size_t)                        \
  X(void, delete_one_sized, "_ZdlPvm", void *, size_t)                                          \
  X(void, delete_array_sized, "_ZdaPvm", void *, size_t)                                        \
  X(void, delete_one_sized_aligned, "_ZdlPvmSt11align_val_t", void *, size_t, size_t)           \
  X(void, delete_array_sized_aligned, "_ZdaPvmSt11align_val_t", void *, size_t, size_t)

#define DECLARE(result, name, mangled, ...)            \
  INTERPOSE result name(__VA_ARGS__) __asm__(mangled); \
  static result own_##name(__VA_ARGS__) __attribute__((alias(mangled)));
OPERATORS(DECLARE)

__attribute__((noinline)) static bool find_replacement(void) {
#define DIFFERS(result, name, ...) || is_overridden(name, own_##name)
  return malloc_is_replaced() OPERATORS(DIFFERS);
}

static inline bool is_replaced(void) {
  static enum { UNKNOWN, NO, YES } answer;
  if (answer == UNKNOWN) answer = find_replacement() ? YES : NO;
  return answer == YES;
}

#define GET_NEW_HANDLER "_ZSt15get_new_handlerv"
#define THROW_BAD_ALLOC "_ZSt17__throw_bad_allocv"
OPTIONAL new_handler get_new_handler(void) __asm__(GET_NEW_HANDLER);
OPTIONAL void throw_bad_alloc(void) __asm__(THROW_BAD_ALLOC);

static new_handler find_handler(size_t bytes) {
  if (!options.allocator_may_return_null) report_failed_allocation(bytes);
  new_handler (*get)(void) = LINKED_AS(get_new_handler, GET_NEW_HANDLER);
  return get ? get() : NULL;
}

// Returns if the allocation is worth another try.
static void handle_failure(size_t bytes) {
  new_handler handler = find_handler(bytes) ?: LINKED_AS(throw_bad_alloc, THROW_BAD_ALLOC);
  if (!handler) report_failed_allocation(bytes);
  handler();
}

// An alignment of 0 stands for the operators that take none.
INLINE void *attempt(size_t bytes, size_t alignment, enum heap_family family) {
  if (is_replaced()) return alignment ? memalign(alignment, bytes ?: 1) : malloc(bytes ?: 1);
  void *block = heap_allocate(bytes, alignment, family, trace_here());
  return block ? watch_allocated(block, bytes) : NULL;
}

INLINE void *allocate(size_t bytes, size_t alignment, enum heap_family family) {
  void *block;
  while (!(block = attempt(bytes, alignment, family))) handle_failure(bytes);
  return block;
}

void *new_one(size_t bytes) { return allocate(bytes, 0, HEAP_NEW); }

void *new_array(size_t bytes) {
  return is_replaced() ? new_one(bytes) : allocate(bytes, 0, HEAP_NEW_ARRAY);
}

void *new_one_aligned(size_t bytes, size_t alignment) {
  return allocate(bytes, alignment, HEAP_NEW);
}

void *new_array_aligned(size_t bytes, size_t alignment) {
  return is_replaced() ? new_one_aligned(bytes, alignment)
                       : allocate(bytes, alignment, HEAP_NEW_ARRAY);
}

// A replacement and a new-handler may throw, so those go through the throwing operator.
INLINE void *allocate_or_null(void *throwing, size_t bytes, size_t alignment,
                              enum heap_family family, nothrow_t tag) {
  (void)tag;
  if (is_replaced()) return catch_all(throwing, bytes, alignment);
  void *block = attempt(bytes, alignment, family);
  return block || !find_handler(bytes) ? block : catch_all(throwing, bytes, alignment);
}

void *try_one(size_t bytes, nothrow_t tag) {
  return allocate_or_null(new_one, bytes, 0, HEAP_NEW, tag);
}

void *try_array(size_t bytes, nothrow_t tag) {
  return allocate_or_null(new_array, bytes, 0, HEAP_NEW_ARRAY, tag);
}

void *try_one_aligned(size_t bytes, size_t alignment, nothrow_t tag) {
  return allocate_or_null(new_one_aligned, bytes, alignment, HEAP_NEW, tag);
}

void *try_array_aligned(size_t bytes, size_t alignment, nothrow_t tag) {
  return allocate_or_null(new_array_aligned, bytes, alignment, HEAP_NEW_ARRAY, tag);
}

INLINE void release(void *pointer, enum heap_family family, size_t alignment) {
  if (is_replaced()) {
    free(pointer);
  } else if (pointer) {
    if (watch_freeing(pointer)) heap_delete(pointer, family, alignment, trace_here());
  }
}

void delete_one(void *pointer) { release(pointer, HEAP_NEW, 0); }

void delete_array(void *pointer) {
  is_replaced() ? delete_one(pointer) : release(pointer, HEAP_NEW_ARRAY, 0);
}

void delete_one_aligned(void *pointer, size_t alignment) { release(pointer, HEAP_NEW, alignment); }

void delete_array_aligned(void *pointer, size_t alignment) {
  is_replaced() ? delete_one_aligned(pointer, alignment)
                : release(pointer, HEAP_NEW_ARRAY, alignment);
}

static void check_size(void *pointer, size_t bytes, size_t alignment, enum heap_family family) {
  struct heap_block block;
  if (!is_replaced() && options.new_delete_type_mismatch &&
      heap_block_at((uintptr_t)pointer, &block) && !block.is_freed && block.family == family &&
      block.bytes != bytes)
    report_mismatched_type(&block, bytes, alignment);
}

void delete_one_sized(void *pointer, size_t bytes) {
  check_size(pointer, bytes, 0, HEAP_NEW);
  delete_one(pointer);
}

void delete_array_sized(void *pointer, size_t bytes) {
  check_size(pointer, bytes, 0, HEAP_NEW_ARRAY);
  delete_array(pointer);
}

void delete_one_sized_aligned(void *pointer, size_t bytes, size_t alignment) {
  check_size(pointer, bytes, alignment, HEAP_NEW);
  delete_one_aligned(pointer, alignment);
}

void delete_array_sized_aligned(void *pointer, size_t bytes, size_t alignment) {
  check_size(pointer, bytes, alignment, HEAP_NEW_ARRAY);
  delete_array_aligned(pointer, alignment);
}
