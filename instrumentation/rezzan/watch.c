#include "rezzan/watch.h"

#include "base/bytes.h"
#include "rezzan/heap.h"
#include "rezzan/modules.h"
#include "rezzan/thread.h"

typedef void malloc_hook(const volatile void *block, size_t bytes);
typedef void free_hook(const volatile void *block);

OPTIONAL malloc_hook __sanitizer_malloc_hook;
OPTIONAL free_hook __sanitizer_free_hook;
OPTIONAL int __sanitizer_ignore_free_hook(const volatile void *block);

bool watch_is_on;

static struct {
  malloc_hook *allocated;
  free_hook *freeing;
} hooks[5];
static size_t hook_count;

static struct range loader_code;

void *__tls_get_addr(void *index);

void watch_init(void) {
  watch_is_on |= options.detect_leaks || __sanitizer_malloc_hook || __sanitizer_free_hook ||
                 __sanitizer_ignore_free_hook;
  struct segment segment;
  if (options.detect_leaks && modules_find_segment((uintptr_t)REAL(__tls_get_addr), &segment))
    loader_code = segment.range;
}

// The loader's blocks hold thread-local variables, and hang on stacks that libc has cached.
void watch_tell_allocated(void *block, size_t bytes, const void *caller) {
  if (thread.leaks_disabled || range_has(loader_code, (uintptr_t)caller))
    heap_ignore((uintptr_t)block);
  if (__sanitizer_malloc_hook) __sanitizer_malloc_hook(block, bytes);
  for (size_t i = 0; i < hook_count; i++) hooks[i].allocated(block, bytes);
}

bool watch_tell_freeing(void *pointer) {
  if (__sanitizer_ignore_free_hook && __sanitizer_ignore_free_hook(pointer)) return false;
  struct heap_block block;
  if (!(__sanitizer_free_hook || hook_count) || !heap_block_at((uintptr_t)pointer, &block) ||
      block.is_freed)
    return true;
  if (__sanitizer_free_hook) __sanitizer_free_hook(pointer);
  for (size_t i = 0; i < hook_count; i++) hooks[i].freeing(pointer);
  return true;
}

INTERFACE(int __sanitizer_install_malloc_and_free_hooks(malloc_hook *allocated,
                                                        free_hook *freeing)) {
  if (!allocated || !freeing || hook_count == COUNT_OF(hooks)) return 0;
  hooks[hook_count].allocated = allocated;
  hooks[hook_count].freeing = freeing;
  watch_is_on = true;
  return ++hook_count;
}
