// Overflows a block behind a lock, which random mutation alone does not open. Each kind of lock
// needs one of the engine's aids. With HARNESS, this is a libFuzzer-style harness, and with
// LEAK too its path depends on earlier inputs.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int inputs_seen;

static int is_open(const uint8_t *key) {
#if defined(TEXT_LOCK)
  return strncmp((const char *)key, "unlocked", 8) == 0;
#else
  uint32_t number;
  memcpy(&number, key, sizeof number);
#if defined(STATE_LOCK)
  // The same edges run however many bits are right, so only the annotation shows progress.
  IJON_SET(__builtin_popcount(number ^ 0x6b636f6c));
#endif
  return number == 0x6b636f6c;
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint8_t key[9] = {0};
  memcpy(key, data, size < 8 ? size : 8);
  volatile char *volatile block = malloc(5);
  block[0] = 0;
#ifdef LEAK
  if (inputs_seen++ % 3 == 2) block[1] = 0;
#endif
  if (is_open(key)) block[5] = 1;
  free((char *)block);
  return 0;
}

#ifndef HARNESS
int main(void) {
  uint8_t data[64];
  if (inputs_seen++) abort();
  ssize_t size = read(STDIN_FILENO, data, sizeof data);
  return size < 0 || LLVMFuzzerTestOneInput(data, size);
}
#endif
