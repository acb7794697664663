// C++'s replaceable allocation functions, under their mangled names, so that the runtime needs no
// C++ library.
//
// If the program replaces any of them, or malloc, the rest fall back on each other and on malloc as
// the standard prescribes. Its own operators then see every call that they would see without us.

#include <malloc.h>

#include "rezzan/heap.h"
#include "rezzan/interpose.h"
#include "rezzan/malloc.h"
#include "rezzan/report.h"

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

#define DECLARE(result, name, mangled, ...)                              \
  INTERPOSE result name(__VA_ARGS__) __asm__(mangled);                   \
  static result own_##name(__VA_ARGS__) __attribute__((alias(mangled))); \
  __attribute__((unused)) static const char name##_symbol[] = mangled;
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

static void *from_cxx_library(const char *name) {
  void *function = real_find_in("libstdc++.so.6", name);
  return function ? function : real_find_in("libc++.so.1", name);
}

#define GET_NEW_HANDLER "_ZSt15get_new_handlerv"
#define THROW_BAD_ALLOC "_ZSt17__throw_bad_allocv"
__attribute__((weak, visibility("default"))) new_handler get_new_handler(void) __asm__(
    GET_NEW_HANDLER);
__attribute__((weak, visibility("default"))) void throw_bad_alloc(void) __asm__(THROW_BAD_ALLOC);

// Returns if the allocation is worth another try.
static void handle_failure(size_t bytes) {
  if (!options.allocator_may_return_null) report_failed_allocation(bytes);
  new_handler (*get)(void) = get_new_handler;
  if (!get) get = from_cxx_library(GET_NEW_HANDLER);
  new_handler handler = get ? get() : NULL;
  if (!handler) handler = throw_bad_alloc;
  if (!handler) handler = from_cxx_library(THROW_BAD_ALLOC);
  if (!handler) report_failed_allocation(bytes);
  handler();
}

// An alignment of 0 stands for the operators that take none.
INLINE void *attempt(size_t bytes, size_t alignment, enum heap_family family) {
  if (!is_replaced()) return heap_allocate(bytes, alignment, family, trace_here());
  bytes = bytes ? bytes : 1;
  return alignment ? memalign(alignment, bytes) : malloc(bytes);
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

// Only C++ can catch what a replacement or a new-handler throws. So the library's own operator,
// which calls `throwing` in a try block, takes over wherever there is one.
#define TRY(name, family, alignment, throwing, ...)                       \
  void *block = is_replaced() ? NULL : attempt(bytes, alignment, family); \
  if (block) return block;                                                \
  __typeof__(&(name)) catching = from_cxx_library(name##_symbol);         \
  if (catching) return catching(__VA_ARGS__, tag);                        \
  return is_replaced() ? throwing(__VA_ARGS__) : NULL

void *try_one(size_t bytes, nothrow_t tag) { TRY(try_one, HEAP_NEW, 0, new_one, bytes); }

void *try_array(size_t bytes, nothrow_t tag) {
  TRY(try_array, HEAP_NEW_ARRAY, 0, new_array, bytes);
}

void *try_one_aligned(size_t bytes, size_t alignment, nothrow_t tag) {
  TRY(try_one_aligned, HEAP_NEW, alignment, new_one_aligned, bytes, alignment);
}

void *try_array_aligned(size_t bytes, size_t alignment, nothrow_t tag) {
  TRY(try_array_aligned, HEAP_NEW_ARRAY, alignment, new_array_aligned, bytes, alignment);
}

INLINE void release(void *pointer, enum heap_family family) {
  if (is_replaced())
    free(pointer);
  else if (pointer)
    heap_free(pointer, family, trace_here());
}

void delete_one(void *pointer) { release(pointer, HEAP_NEW); }

void delete_array(void *pointer) {
  is_replaced() ? delete_one(pointer) : release(pointer, HEAP_NEW_ARRAY);
}

void delete_one_aligned(void *pointer, size_t alignment) {
  (void)alignment;
  release(pointer, HEAP_NEW);
}

void delete_array_aligned(void *pointer, size_t alignment) {
  is_replaced() ? delete_one_aligned(pointer, alignment) : release(pointer, HEAP_NEW_ARRAY);
}

static void check_size(void *pointer, size_t bytes, enum heap_family family) {
  struct heap_block block;
  if (!is_replaced() && options.new_delete_type_mismatch &&
      heap_block_at((uintptr_t)pointer, &block) && !block.is_freed && block.family == family &&
      block.bytes != bytes)
    report_mismatched_size(block.begin, block.bytes, bytes);
}

void delete_one_sized(void *pointer, size_t bytes) {
  check_size(pointer, bytes, HEAP_NEW);
  delete_one(pointer);
}

void delete_array_sized(void *pointer, size_t bytes) {
  check_size(pointer, bytes, HEAP_NEW_ARRAY);
  delete_array(pointer);
}

void delete_one_sized_aligned(void *pointer, size_t bytes, size_t alignment) {
  check_size(pointer, bytes, HEAP_NEW);
  delete_one_aligned(pointer, alignment);
}

void delete_array_sized_aligned(void *pointer, size_t bytes, size_t alignment) {
  check_size(pointer, bytes, HEAP_NEW_ARRAY);
  delete_array_aligned(pointer, alignment);
}
