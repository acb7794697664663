// Poison never reaches a file, and memory that cannot be written may be poisoned too.
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void) {
  char text[16] = "the user's data", seen[16];
  int file = fileno(tmpfile());
  if (write(file, text, sizeof text) != sizeof text) return 1;
  ASAN_POISON_MEMORY_REGION(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 4096);
  if (pread(file, seen, sizeof seen, 0) != sizeof seen || strcmp(seen, text)) return 2;
  ASAN_POISON_MEMORY_REGION(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0), 4096);
  ASAN_POISON_MEMORY_REGION(mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                            1 << 30);

  char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
  ASAN_POISON_MEMORY_REGION(page, 4096);
  mprotect(page, 4096, PROT_READ);
  ASAN_UNPOISON_MEMORY_REGION(page, 4096);
  return strcmp(page, text);
}
