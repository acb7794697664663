// Crashes on "c" only in a process that has run another input, which shared memory gives away.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile pid_t *last_pid;

__attribute__((constructor(200))) static void share(void) {
  last_pid = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv) {
  char first = 0;
  read(open(argv[1], O_RDONLY), &first, 1);
  int is_reused = *last_pid == getpid();
  *last_pid = getpid();
  if (first == 'c' && is_reused) abort();
  return 0;
}
