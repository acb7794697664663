// With FSGSBASE a program sets its GS base without a system call, as WebAssembly runtimes do.
// flags: -mfsgsbase
#include "check.h"

#include <asm/hwcap2.h>
#include <immintrin.h>
#include <sys/auxv.h>

int main(int argc, char **argv) {
  int first = first_byte(argv[1]);
  if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE)) return 0;
  CHECK(_readgsbase_u64() == 0);
  if (first & 1) _writegsbase_u64(4096);
  return 0;
}
