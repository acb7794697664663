// Stack that only a rare input reaches is zero for the next one, as in a new process.
#include "check.h"

enum { DEPTH = 3 << 20 };

__attribute__((noinline, no_sanitize("address"))) static void dig(int mark) {
  volatile char room[DEPTH];
  __asm__ volatile("" : : "r"(room) : "memory");
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): what is under test
  CHECK(room[64] == 0 && room[DEPTH / 2] == 0);
  room[64] = room[DEPTH / 2] = mark;
}

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  if (c > 127) dig(c);
  return 0;
}
