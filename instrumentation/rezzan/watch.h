// Those who hear of each allocation and free: the program's hooks, and the leak check.
#pragma once

#include <stdbool.h>
#include <stddef.h>

extern bool watch_is_on __attribute__((visibility("hidden")));

void watch_init(void);
void watch_tell_allocated(void *block, size_t bytes, const void *caller);
bool watch_tell_freeing(void *pointer);

// Call these from the function that the program called. `block` is not NULL, and is returned.
__attribute__((always_inline)) static inline void *watch_allocated(void *block, size_t bytes) {
  if (__builtin_expect(watch_is_on, false))
    watch_tell_allocated(block, bytes, __builtin_return_address(0));
  return block;
}

// Returns false if the program's hook wants the block left alone.
static inline bool watch_freeing(void *pointer) {
  return !__builtin_expect(watch_is_on, false) || watch_tell_freeing(pointer);
}
