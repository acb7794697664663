// The frames in which the pass lays out stack variables: see struct rezzan_frame.
#pragma once

#include "rezzan/object.h"

// Finds the variable, or the result of alloca(), that `address` is in or next to. With `is_hit`, an
// access there was forbidden.
bool frame_find_variable(uintptr_t address, bool is_hit, struct object *object);
