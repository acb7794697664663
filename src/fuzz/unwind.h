// The target's stack, from a worker's copy of it.
#pragma once

#include <stdio.h>

#include "scene.h"

// Writes rows of the profile's [stacks], innermost first, each beginning with `label`. It follows
// what the target wrote and maps the target's files, so call it in a process that may die.
void unwind_write(const struct scene *scene, const char *label, FILE *stream);
