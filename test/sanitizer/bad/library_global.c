// global-buffer-overflow: read past an array of a library loaded later.
// dlopen: ../clean/support/plugin.c
#include <dlfcn.h>

#include <stdlib.h>
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  volatile char *table = dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugin_table");
  table[10 + bad];
  return 0;
}
