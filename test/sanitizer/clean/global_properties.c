// Guarded globals keep their alignment, their aliases and their contents.
#include <stdint.h>

_Alignas(256) char aligned[3] = {1, 2, 3};
extern char other_name[3] __attribute__((alias("aligned")));
const char *const names[] = {"one", "three"};
__thread char per_thread[5];
int main(int argc, char **argv) {
  volatile uintptr_t address = (uintptr_t)aligned, other = (uintptr_t)other_name;
  per_thread[argc] = names[argc][4];
  return address % 256 || address != other || per_thread[1] != 'e';
}
