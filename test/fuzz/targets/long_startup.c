// Allocates and makes many calls before it reads its input. Aborts unless its ASAN_OPTIONS are the
// engine's, without what the server put in front.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  for (size_t bytes = 16; bytes < 100000; bytes *= 2) {
    char *volatile block = malloc(bytes);
    free(block);
  }
  for (int i = 0; i < 500; i++)
    if (access("/", F_OK) != 0) abort();
  if (getchar() == 'x') puts("x");
  const char *options = getenv("ASAN_OPTIONS");
  if (!options || !strstr(options, "abort_on_error=1:") || strstr(options, "release_to_os"))
    abort();
  return 0;
}
