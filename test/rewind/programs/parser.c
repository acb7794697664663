// A small parser with state that leaks, in each of the shapes that AFL++ supports.
// "bug" overflows a heap block, and "int" an int.
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int inputs_seen;

int parse(const uint8_t *data, size_t size);

#ifndef USE_LIBRARY
int parse(const uint8_t *data, size_t size) {
  volatile char *copy = malloc(size + 1);
  volatile int digits = INT_MAX - 1000;
  for (size_t i = 0; i < size; i++) {
    copy[i] = (char)data[i];
    if (data[i] >= '0' && data[i] <= '9') digits++;
  }
  if (size == 3 && memcmp(data, "bug", 3) == 0) copy[size + 1] = 0;
  if (size == 3 && memcmp(data, "int", 3) == 0) digits += 2000;
  if (size >= 8 && *(const uint64_t *)data == 0x323423434947414d) abort();
  free((void *)copy);
  return inputs_seen++ > 0 ? 100 : digits % 7;
}
#endif

#if defined(FUZZER)
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The driver's warm-up call is the first.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  parse(data, size);
  if (inputs_seen > 2) abort();
  return 0;
}
#elif defined(LOOP)
__AFL_FUZZ_INIT();

int main(void) {
  __AFL_INIT();
  uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000)) {
    size_t size = __AFL_FUZZ_TESTCASE_LEN;
    uint8_t first = data[0];
    data[0] = 0;
    if (first == 'F' && vfork() == 0) _exit(0);
    if (parse(data, size) == 100) abort();
    if (first == 'F') return 5;
  }
  return 0;
}
#elif !defined(LIBRARY)
int main(int argc, char **argv) {
  uint8_t data[256];
#ifdef WITHOUT_SHARED_INPUT
  extern int __afl_sharedmem_fuzzing;
  __afl_sharedmem_fuzzing = 0;
#endif
#ifdef DEFERRED
  __AFL_INIT();
#endif
  ssize_t size = read(argc > 1 ? open(argv[1], O_RDONLY) : 0, data, sizeof data);
  if (size > 0 && data[0] == 'F' && vfork() == 0) _exit(0);
  return size < 0 ? 99 : parse(data, size);
}
#endif
