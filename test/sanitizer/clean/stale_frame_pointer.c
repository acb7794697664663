// Code without frame pointers may leave rbp at a dead frame, whose return address is the runtime's.
#include <stdlib.h>

void *allocate_with_rbp(const void *rbp);
__asm__(
    ".text\n"
    "allocate_with_rbp:\n"
    "  push %rbp\n"
    "  mov %rdi, %rbp\n"
    "  mov $8, %edi\n"
    "  call malloc@PLT\n"
    "  pop %rbp\n"
    "  ret\n");

int main(void) {
  const char *dead_frame[] = {(const char *)0x1230000, (const char *)malloc + 1};
  free(allocate_with_rbp(dead_frame));
  return 0;
}
