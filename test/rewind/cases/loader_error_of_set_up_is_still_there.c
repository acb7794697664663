// The runtime looks up symbols too, which must not take away the program's error.
// flags: -ldl
#include "check.h"

#include <dlfcn.h>

static void fail_early(void) { CHECK(dlsym(RTLD_DEFAULT, "no_such_function") == NULL); }
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = fail_early;

int main(int argc, char **argv) {
  // ReZZan starts later than `early`, and uses dlsym as ASan does.
  if (first_byte(argv[1]) < 'A' || __has_feature(address_sanitizer)) return 0;
  // The runtime of AFL++ 5 replaces it with one of its own.
  CHECK(dlerror() != NULL);
  return 0;
}
