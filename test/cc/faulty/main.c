// Exits with 0, unless its argument names one of the faults in peek.c.
#include <string.h>

int peek_heap(int past);
int peek_global(int past);
int peek_libc(int past);

int main(int argc, char **argv) {
  const char *fault = argc > 1 ? argv[1] : "";
  return peek_heap(!strcmp(fault, "heap")) + peek_global(!strcmp(fault, "global")) +
         peek_libc(!strcmp(fault, "libc"));
}
