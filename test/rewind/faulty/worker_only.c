// Crashes on "c" only in a worker, and on "p" only in a plain fork. The control block, which only a
// worker has at this address, gives it away.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char first = 0;
  int ends[2];
  if (read(open(argv[1], O_RDONLY), &first, 1) < 0 || pipe(ends) != 0) return 1;
  if (first != 'c' && first != 'p' && first != 'm') return 0;
  int is_worker = write(ends[1], (const void *)0x6a5a00000000, 1) == 1;
  if (first == (is_worker ? 'c' : 'p')) abort();
  return is_worker;
}
