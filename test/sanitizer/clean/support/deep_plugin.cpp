// For a program that opens it with RTLD_DEEPBIND.
#include <cstdlib>
#include <cstring>

static void *volatile early = (free(strdup("before dlopen returns")), nullptr);

extern "C" __attribute__((noinline, weak)) int whose() { return 1; }

extern "C" int *exchange(char *text, int *number) {
  free(realloc(text, 100));
  delete number;
  return new int(whose());
}
