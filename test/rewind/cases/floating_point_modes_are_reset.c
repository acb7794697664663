// Rounding mode and floating-point exception flags do not carry over.
// flags: -lm
#include "check.h"

#include <fenv.h>

int main(int argc, char **argv) {
  volatile double one = 1, zero = 0, tiny = 1e-30;
  CHECK(fegetround() == FE_TONEAREST && one + tiny == 1);
  CHECK(!fetestexcept(FE_DIVBYZERO) && fegetexcept() == 0);
  int c = first_byte(argv[1]);
  if (c & 1) CHECK(fesetround(FE_UPWARD) == 0);
  if (c > 127) one = one / zero;
  if (c == 0xa7) feenableexcept(FE_OVERFLOW);
  return 0;
}
