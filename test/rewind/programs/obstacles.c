// Before the fork server starts, sets up the obstacle to rewinding that OBSTACLE names.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((constructor(200))) static void set_up(void) {
  const char *obstacle = getenv("OBSTACLE");
  const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  if (!obstacle) return;
  if (!strcmp(obstacle, "process") && fork() == 0) _exit(0);
  if (!strcmp(obstacle, "vast") &&
      mmap(NULL, 1UL << 35, PROT_READ | PROT_WRITE, anonymous, -1, 0) == MAP_FAILED)
    abort();
}

int main(int argc, char **argv) {
  static volatile char sparse[256][1 << 16];
  unsigned char first = 0;
  if (argc < 2 || read(open(argv[1], O_RDONLY), &first, 1) != 1) return 2;
  return sparse[first][0]++ + (first == 'x');
}
