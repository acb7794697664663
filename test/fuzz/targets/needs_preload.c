// Aborts unless preloaded.c, and nothing else, is in LD_PRELOAD, and has been loaded.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) extern int preloaded;

int main(void) {
  if (getchar() == 'x') puts("x");
  const char *list = getenv("LD_PRELOAD");
  if (!&preloaded || !list || strchr(list, ':')) abort();
  return 0;
}
