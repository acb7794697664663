// A library loaded during a run has fresh globals and leaves no loader error.
// flags: -ldl
#include "check.h"

#include <dlfcn.h>

int main(int argc, char **argv) {
  const char *pending = dlerror();
  CHECK(pending == NULL || strstr(pending, "no_such_function") == NULL);
  int c = first_byte(argv[1]);
  if (c < 'A') return 0;
  void *libm = dlopen("libm.so.6", c & 1 ? RTLD_LAZY : RTLD_NOW | RTLD_GLOBAL);
  CHECK(libm != NULL);
  int *sign = dlsym(libm, "signgam");
  double (*log_gamma)(double) = (double (*)(double))dlsym(libm, "lgamma");
  CHECK(sign != NULL && log_gamma != NULL && *sign == 0);
  CHECK(log_gamma(-0.5) > 1 && *sign == -1);
  if (c == 0xa7)
    CHECK(dlsym(libm, "no_such_function") == NULL);
  else if (c > 127)
    CHECK(dlclose(libm) == 0);
  return 0;
}
