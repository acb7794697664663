// A custom mutator that mutates nothing: it gives the engine a fixed corpus, round and round.
//
// BENCH_REPLAY_FILE names a file that is mapped shared. It holds a 64-bit count of the inputs given
// so far, which the benchmark reads meanwhile, and then each input after its 32-bit length.

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static volatile uint64_t *given;
static uint8_t *first, *next, *end;

void *afl_custom_init(void *engine, unsigned seed) {
  const char *path = getenv("BENCH_REPLAY_FILE");
  int file = path ? open(path, O_RDWR) : -1;
  struct stat status;
  uint8_t *map = MAP_FAILED;
  if (file >= 0 && fstat(file, &status) == 0)
    map = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (map == MAP_FAILED) {
    perror("BENCH_REPLAY_FILE");
    exit(1);
  }
  close(file);
  given = (volatile uint64_t *)map;
  next = first = map + sizeof *given;
  end = map + status.st_size;
  return map;
}

void afl_custom_deinit(void *state) {}

uint32_t afl_custom_fuzz_count(void *state, const uint8_t *input, size_t size) { return 10000; }

size_t afl_custom_fuzz(void *state, uint8_t *input, size_t size, uint8_t **output, uint8_t *other,
                       size_t other_size, size_t max_size) {
  uint32_t length;
  memcpy(&length, next, sizeof length);
  *output = next + sizeof length;
  next = *output + length < end ? *output + length : first;
  ++*given;
  return length;
}
