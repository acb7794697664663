// A custom mutator that knows what crashes parser.c, and says so once the file "now" exists.
#include <stddef.h>
#include <unistd.h>

static char harmless[] = "harmless", crash[] = "CRASH";

void *afl_custom_init(void *engine, unsigned seed) { return harmless; }

void afl_custom_deinit(void *state) {}

size_t afl_custom_fuzz(void *state, char *input, size_t bytes, char **output) {
  *output = access("now", F_OK) == 0 ? crash : harmless;
  return sizeof crash - 1;
}
