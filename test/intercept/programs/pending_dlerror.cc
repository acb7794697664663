// The runtime looks for the unwinder and the C++ library only when it first needs them.

#include <dlfcn.h>

#include <cstddef>
#include <new>

static char *volatile kept;
static volatile size_t too_much = size_t{1} << 60;

static void fail() {
  char local[8];
  kept = local;
  kept = new char[too_much];
}

int main() {
  if (dlopen("/absent.so", RTLD_NOW)) return 2;
  try {
    fail();
  } catch (const std::bad_alloc &) {
    return !dlerror();
  }
  return 3;
}
