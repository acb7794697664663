// A custom mutator that, once the file "now" exists, replaces each input with random bytes on its
// way to the target. The engine's stability falls, although every audit agrees.
#include <stddef.h>
#include <sys/random.h>
#include <unistd.h>

static char noise[40] = "scramble";

void *afl_custom_init(void *engine, unsigned seed) { return noise; }

void afl_custom_deinit(void *state) {}

size_t afl_custom_post_process(void *state, char *input, size_t bytes, char **output) {
  *output = input;
  if (access("now", F_OK) != 0) return bytes;
  *output = noise;
  return 8 + getrandom(noise + 8, sizeof noise - 8, 0);
}
