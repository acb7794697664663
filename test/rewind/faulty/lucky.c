// The first byte of the input picks a crash that needs a draw, or one that takes its time.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static unsigned random_word(void) {
  unsigned word = 0;
  getrandom(&word, sizeof word, 0);
  return word;
}

static unsigned device_word(void) {
  unsigned word = 0;
  read(open("/dev/urandom", O_RDONLY), &word, sizeof word);
  return word;
}

static unsigned microseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void crash_if_unlucky(unsigned drawn) {
  if (drawn % 16 != 0) return;
  fprintf(stderr, "drew %u\n", drawn);
  abort();
}

// A try that finds the mark of another does not crash.
static void crash_behind(volatile int *is_busy) {
  if (*is_busy) {
    *is_busy = 0;
    return;
  }
  *is_busy = 1;
  abort();
}

int main(int argc, char **argv) {
  char first = 0;
  int *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  __AFL_INIT();
  unsigned at_start = getenv("DRAW_AT_START") ? random_word() : 0;
  if (argc < 2 || read(open(argv[1], O_RDONLY), &first, 1) != 1) return 1;
  switch (first) {
    case 'r': crash_if_unlucky(random_word()); break;
    case 'd': crash_if_unlucky(device_word()); break;
    case 't': crash_if_unlucky(microseconds(CLOCK_MONOTONIC)); break;
    case 's': return at_start % 256;
    case 'm': crash_behind(shared); break;
    case 'l':
      if (open("lock", O_CREAT | O_EXCL | O_WRONLY, 0600) < 0) return unlink("lock");
      abort();
  }
  return 0;
}
