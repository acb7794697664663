// A libFuzzer-style harness that reads one byte too far if its input starts with '!'.
#include <stddef.h>
#include <stdint.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size) sink = data[size - (data[0] != '!')];
  return 0;
}
