#pragma once
#include "rezzan/memory.h"
enum { poison_is_used = 0 };
static inline void poison_forget(struct range range) { (void)range; }
static inline void poison_lift(struct range range) { (void)range; }
