// Unchecked code copies redzones along with an object. The copies are ordinary data.
#include <stdlib.h>

__attribute__((no_sanitize("address"))) static void copy(volatile char *to, volatile char *from,
                                                         int count) {
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it reads redzones on purpose
  for (int i = 0; i < count; i++) to[i] = from[i];
}
int main(void) {
  char *block = malloc(13), *volatile copied = malloc(96);
  copy(copied, block - 32, 96);
  for (int i = 0; i < 96; i++) ((volatile char *)copied)[i]++;
  free(block);
  free(copied);
  return 0;
}
