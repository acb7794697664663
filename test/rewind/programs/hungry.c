// Leaks memory, mappings and descriptors. "B" also writes 100 MB of globals, and "b" 20 MB.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char table[100 << 20];
static volatile char filled[4 << 20];
static void *volatile leaked;

__attribute__((constructor(200))) static void fill(void) {
  for (size_t i = 0; i < sizeof filled; i += 4096) filled[i] = 1;
}

int main(int argc, char **argv) {
  char first = 0;
  if (argc < 2 || read(open(argv[1], O_RDONLY), &first, 1) < 0) return 2;
  leaked = calloc(1, 5000);
  if (first == 'm') leaked = memset(malloc(1 << 20), 1, 1 << 20);
  size_t bytes = first == 'B' ? sizeof table : first == 'b' ? sizeof table / 5 : 1;
  for (size_t i = 0; i < bytes; i += 4096)
    if (table[i]++) abort();
  for (size_t i = 0; first == 'f' && i < sizeof filled; i += 4096)
    if (filled[i]++ != 1) abort();
  return 0;
}
