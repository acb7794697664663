// The count that new[] keeps in front of an array of objects with destructors.

#include "rezzan/entry.h"

// Clang calls these after it has stored a cookie, and to load one.
INTERPOSE void __asan_poison_cxx_array_cookie(size_t *cookie);
INTERPOSE size_t __asan_load_cxx_array_cookie(const size_t *cookie);

void __asan_poison_cxx_array_cookie(size_t *cookie) { (void)cookie; }

size_t __asan_load_cxx_array_cookie(const size_t *cookie) { return *cookie; }
