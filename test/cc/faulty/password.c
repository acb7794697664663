// Lets memcmp read past an input that starts with a password, which a fuzzer has to be told.
#include <stdint.h>
#include <string.h>

static volatile int sink;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size >= 12 && memcmp(data, "open sesame!", 12) == 0) sink = memcmp(data, data + 1, size);
  return 0;
}
