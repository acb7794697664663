// A libFuzzer harness that reads past its input.

#include <stddef.h>

int LLVMFuzzerTestOneInput(const volatile unsigned char *data, size_t size) {
  if (size > 8 && data[0] == 'W') (void)data[size];
  return 0;
}
