// An allocator reserves address space at start-up, and maps or opens pieces of it in each run.
#include "check.h"

#include <sys/mman.h>

#define PAGE 4096UL
#define RESERVED_BYTES (1UL << 42)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static char *reserve(int flags) {
  char *start = mmap(NULL, RESERVED_BYTES, PROT_NONE, ANONYMOUS | flags, -1, 0);
  CHECK(start != MAP_FAILED);
  return start;
}

static int is_readable(const char *address) {
  return access(address, F_OK) == 0 || errno != EFAULT;
}

static void use(char *piece) {
  CHECK(piece[0] == 0);
  piece[0] = 1;
}

static void use_pieces(char *reserved, int choice) {
  for (size_t i = 0; i < 8; i++) {
    char *piece = reserved + i * (RESERVED_BYTES / 8);
    CHECK(!is_readable(piece));
    CHECK(msync(piece, PAGE, MS_ASYNC) == 0);
    if ((choice + i) % 4 == 0) {
      CHECK(mmap(piece, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == piece);
      use(piece);
    } else if ((choice + i) % 4 == 1) {
      CHECK(mprotect(piece, PAGE, PROT_READ | PROT_WRITE) == 0);
      use(piece);
    } else if ((choice + i) % 4 == 2) {
      CHECK(munmap(piece, PAGE) == 0);
    }
  }
}

// The kernel decides alike for a reservation and for a new mapping with the same flags.
static void open_large_piece(char *reserved, int flags) {
  size_t bytes = RESERVED_BYTES / 16;
  char *fresh = mmap(NULL, bytes, PROT_READ | PROT_WRITE, ANONYMOUS | flags, -1, 0);
  CHECK((mprotect(reserved + bytes, bytes, PROT_READ | PROT_WRITE) == 0) == (fresh != MAP_FAILED));
  if (fresh != MAP_FAILED) CHECK(munmap(fresh, bytes) == 0);
}

int main(int argc, char **argv) {
  char *charged = reserve(0), *uncharged = reserve(MAP_NORESERVE);
  int choice = first_byte(argv[1]);
  use_pieces(charged, choice);
  use_pieces(uncharged, choice);
  open_large_piece(charged, 0);
  open_large_piece(uncharged, MAP_NORESERVE);
  return 0;
}
