// A plugin that prefers its own symbols still shares the program's heap.
// dlopen: support/deep_plugin.cpp
// flags: -rdynamic
#include <dlfcn.h>
#include <cstdlib>
#include <cstring>

extern "C" int whose() { return 2; }

int main() {
  void *plugin = dlopen(getenv("PLUGIN"), RTLD_LAZY | RTLD_DEEPBIND);
  int *answer = ((int *(*)(char *, int *))dlsym(plugin, "exchange"))(strdup("text"), new int);
  int status = *answer != 1;
  delete answer;
  return status;
}
