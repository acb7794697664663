// What each library's wrapper gives to the command-line program and to the hand-written harness.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Returns a number that depends on the work done, or -1 if the input is refused.
long process(const unsigned char *data, size_t size);

#ifdef __cplusplus
}
#endif
