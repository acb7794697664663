// madvise, mremap and mprotect treat start-up's file, heap and anonymous pages as Linux does.
#include "check.h"

#include <sys/mman.h>

enum { PAGE = 4096 };
static _Alignas(PAGE) char data[PAGE] = "from the file";
static char *image, *sealed, *pool;

__attribute__((constructor)) static void prepare(void) {
  int self = open("/proc/self/exe", O_RDONLY);
  image = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, self, 0);
  pool = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sealed = (char *)(((uintptr_t)sbrk(3 * PAGE) + PAGE) & -PAGE);
  data[0] = pool[0] = sealed[0] = 'F';
  CHECK(mprotect(sealed, PAGE, PROT_READ) == 0 && close(self) == 0);
}

int main(int argc, char **argv) {
  char *vast = mmap(NULL, 1UL << 35, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  int c = first_byte(argv[1]);
  CHECK(data[0] == 'F' && image[1] == 'E' && sealed[0] == 'F' && pool[0] == 'F');
  if (vast != MAP_FAILED) CHECK(vast[1UL << 34]++ == 0);
  if (c & 1) {
    CHECK(madvise(data, PAGE, MADV_DONTNEED) == 0 && data[0] == 'f');
    CHECK(mprotect(image, PAGE, PROT_READ | PROT_WRITE) == 0);
    image[1] = 0;
    CHECK(madvise(image, PAGE, MADV_DONTNEED) == 0 && image[1] == 'E');
  }
  if (c & 2) {
    CHECK(mprotect(sealed, PAGE, PROT_READ | PROT_WRITE) == 0);
    sealed[0] = 0;
    image = mremap(image, PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    CHECK(image != MAP_FAILED && image[1] == 'E');
  }
  if (c & 4) CHECK(madvise(pool, PAGE, MADV_WIPEONFORK) == 0 && pool[0]++ == 'F');
  if (c & 16) CHECK(madvise(pool, PAGE, MADV_FREE) == 0);
  if (c & 8) CHECK(madvise(sealed, PAGE, MADV_DONTNEED) == 0 && sealed[0] == 0);
  return 0;
}
