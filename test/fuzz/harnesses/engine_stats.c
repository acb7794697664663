// Fuzzes the parser of fuzzer_stats.
#include "fuzz/engine_stats.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  struct engine_stats whole = {0}, part = {0};
  bool is_complete = engine_stats_parse(data, size, &whole);
  // A file that is caught half written gives the right figures or none.
  if (size > 0 && engine_stats_parse(data, size - 1 - (unsigned char)data[0] % size, &part))
    assert(is_complete && memcmp(&whole, &part, sizeof whole) == 0);
  return 0;
}
