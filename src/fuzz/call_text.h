// System calls as a reader knows them.
#pragma once

#include <stdio.h>

#include "scene.h"

enum { SYSCALL_NAME_BYTES = 32 };

// "-" for a negative number.
const char *syscall_name(int32_t number, char buffer[SYSCALL_NAME_BYTES]);

// The scene's call with the arguments that tell most, such as `connect(192.0.2.1:80)`; or "-".
void call_text_write(const struct scene *scene, FILE *stream);
