// Frees a small ("s") or large block of which it has used the start. Then "b" reads its beginning,
// and "e" its end.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char input[2] = {0};
  if (read(open(argv[1], O_RDONLY), input, sizeof input) != sizeof input) return 1;
  size_t size = input[0] == 's' ? 200000 : 2000000;
  volatile char *block = calloc(size, 1);
  block[20000] = 1;
  free((char *)block);
  if (input[1] == 'b') return block[20000] & 0;
  if (input[1] == 'e') return block[size - 10000] & 0;
  return 0;
}
