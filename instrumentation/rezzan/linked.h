// Functions of the unwinder and the C++ library, which the runtime refers to weakly.
#pragma once

#include "rezzan/interpose.h"

// What the program was linked with, or else what a plugin or libc has loaded since, or NULL.
#define LINKED_AS(function, symbol)                   \
  ({                                                  \
    static __typeof__(&(function)) found_;            \
    if (!found_) found_ = (function);                 \
    if (!found_) found_ = real_find_in(NULL, symbol); \
    found_;                                           \
  })

#define LINKED(function) LINKED_AS(function, #function)
