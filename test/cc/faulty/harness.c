// Reads one byte too many from an input that starts with an exclamation mark.
#include <stddef.h>
#include <stdint.h>

static volatile uint8_t sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size && data[0] == '!') sink = data[size];
  return 0;
}
