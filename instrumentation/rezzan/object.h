// Finds out what a bad address belongs to.
#pragma once

#include "rezzan/heap.h"

enum object_place { OBJECT_UNKNOWN, OBJECT_HEAP, OBJECT_STACK, OBJECT_GLOBAL };

struct object {
  enum object_place place;
  const char *error;  // What an access at the address is called.
  uintptr_t begin;
  size_t bytes;
  const char *name;         // Of a global. For the stack, a description.
  const char *location;     // Of a global.
  struct heap_block block;  // On the heap.
};

// `address` is forbidden, or was until an access overwrote the tokens from there on.
struct object object_hit_at(uintptr_t address);

// `address` is any pointer that the program passed.
struct object object_around(uintptr_t address);
