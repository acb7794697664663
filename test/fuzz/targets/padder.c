// A post-processor that puts more than a mebibyte of dots before a short input.
#include <stddef.h>
#include <string.h>

enum { PADDING = 1100000, KEPT = 64 };
static char padded[PADDING + KEPT];

void *afl_custom_init(void *engine, unsigned seed) { return memset(padded, '.', sizeof padded); }
void afl_custom_deinit(void *state) {}

size_t afl_custom_post_process(void *state, const char *input, size_t bytes, char **result) {
  if (bytes > KEPT) bytes = KEPT;
  memcpy(padded + PADDING, input, bytes);
  *result = padded;
  return PADDING + bytes;
}
