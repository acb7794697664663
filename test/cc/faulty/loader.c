// Stands in for peek.c, and finds it at run time in ./libpeek.so.
#include <dlfcn.h>

static int call(const char *name, int past) {
  void *library = dlopen("./libpeek.so", RTLD_NOW);
  int result = ((int (*)(int))dlsym(library, name))(past);
  return result + dlclose(library);
}

int peek_heap(int past) { return call("peek_heap", past); }
int peek_global(int past) { return call("peek_global", past); }
int peek_libc(int past) { return call("peek_libc", past); }
