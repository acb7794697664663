// Code written for ASan's interface links and runs.
#include <stdlib.h>

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
int main(void) {
  char *volatile block = calloc(13, 1);
  block[3] = 7;
  __lsan_ignore_object(block);
  ASAN_POISON_MEMORY_REGION(block, 8);
  ASAN_UNPOISON_MEMORY_REGION(block, 8);
  return block[3] != 7 || __asan_region_is_poisoned(block, 20) != block + 13;
}
