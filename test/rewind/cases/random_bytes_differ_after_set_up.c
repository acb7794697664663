// Since glibc 2.41 and Linux 6.11 getrandom keeps its generator in the process, and a fork wipes
// it. Fails only when built against such a glibc.
// stability: any
#include "check.h"

#include <sys/mman.h>
#include <sys/random.h>

static uint64_t *last_runs;

__attribute__((constructor)) static void share(void) {
  last_runs = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

int main(void) {
  uint64_t drawn;
  CHECK(getrandom(&drawn, sizeof drawn, 0) == sizeof drawn);
  while (__AFL_LOOP(1)) {
    CHECK(getrandom(&drawn, sizeof drawn, 0) == sizeof drawn && drawn != *last_runs);
    *last_runs = drawn;
  }
  return 0;
}
