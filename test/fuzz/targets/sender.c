// A custom mutator that writes each input to a file of its own choice, in place of the engine.
#include <stdio.h>

void *afl_custom_init(void *engine, unsigned seed) { return engine; }
void afl_custom_deinit(void *state) {}

void afl_custom_fuzz_send(void *state, const char *input, size_t bytes) {
  FILE *file = fopen("sent", "w");
  fwrite(input, 1, bytes, file);
  fclose(file);
}
