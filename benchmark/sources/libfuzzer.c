// A libFuzzer-style harness. With -fsanitize=fuzzer, AFL++ gives it a persistent loop.

#include <stdint.h>

#include "process.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  process(data, size);
  return 0;
}
