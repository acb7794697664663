// Constants that a run unprotects and edits, data that it seals, and a reservation that it uses.
#include "check.h"

#include <sys/mman.h>

enum { PAGE = 4096, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
static const char constants[PAGE] __attribute__((aligned(PAGE))) = "fixed";
static char data[PAGE] __attribute__((aligned(PAGE))) = "data";
static char *reserved, *pool;

__attribute__((constructor)) static void reserve(void) {
  reserved = mmap(NULL, 1 << 20, PROT_NONE, ANONYMOUS, -1, 0);
  pool = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
  memset(pool, 'p', 4 * PAGE);
}

static int is_writable(const char *path, const void *address) {
  return read(open(path, O_RDONLY), (void *)address, 1) == 1;
}

int main(int argc, char **argv) {
  volatile char *text = (char *)constants;
  int c = first_byte(argv[1]);
  CHECK(text[1] == 'i' && data[1] == 'a' && pool[PAGE + 1] == 'p');
  CHECK(!is_writable(argv[1], constants) && !is_writable(argv[1], reserved + PAGE));
  CHECK(is_writable(argv[1], data) && is_writable(argv[1], pool + PAGE));
  if (c & 1) {
    CHECK(mprotect((void *)constants, PAGE, PROT_READ | PROT_WRITE) == 0 && text[1] == 'i');
    text[1] = data[1] = 'o';
    CHECK(mprotect(data, PAGE, PROT_READ) == 0);
  }
  if (c & 2) {
    CHECK(mprotect(reserved + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0 && reserved[PAGE] == 0);
    reserved[PAGE] = 1;
  }
  if (c & 4) {
    CHECK(mmap(pool + PAGE, PAGE, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0) == pool + PAGE);
    CHECK(pool[PAGE + 1] == 0 && munmap(pool, 3 * PAGE) == 0 && munmap(reserved, 1 << 20) == 0);
  }
  return 0;
}
