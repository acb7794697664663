// The hooks of AFL++'s CmpLog copy a fixed number of bytes from each operand of a comparison,
// however short it is. They do so only in runs whose crashes the engine ignores.
#pragma once

#include <stdbool.h>

extern void *__afl_cmp_map __attribute__((weak));

static inline bool cmplog_is_recording(void) { return &__afl_cmp_map && __afl_cmp_map; }
