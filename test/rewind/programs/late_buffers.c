// Starts a thread and fills a large block, after it has read its input.
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIZE = 1 << 20 };

static void *fill(void *block) { return memset(block, 1, SIZE / 8); }

int main(int argc, char **argv) {
  char first = 0;
  if (read(open(argv[1], O_RDONLY), &first, 1) != 1) return 1;
  char *block = calloc(SIZE, 1);
  pthread_t thread;
  if (block[first] || pthread_create(&thread, NULL, fill, block) || pthread_join(thread, NULL))
    abort();
  free(block);
  return 0;
}
