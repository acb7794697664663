// Mathematical functions and random numbers that return a result through a pointer.

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

#include "rezzan/intercept/table.h"

// These are hot, and follow their pointers without fail.
#define SETS(pointer) check_write(pointer, sizeof *(pointer))

// A linker that finds a function here may see no need for libm.
static void need_libm(void) {
  if (!real_find_in("libm.so.6", "sincos")) REAL(dlopen)("libm.so.6", RTLD_NOW);
}

// Defines only __interceptor_NAME; see libm.S.
#define IN_LIBM(type, name, parameters, arguments, checks)     \
  INTERCEPTOR(type, __interceptor_##name, UNPACK parameters) { \
    REAL_SLOT(real, name);                                     \
    checks;                                                    \
    if (!real.address) need_libm(), real_resolve(&real);       \
    return ((__typeof__(&(name)))real.address)arguments;       \
  }

// clang-format off
#define FOR_REALS(suffix, type)                                                                    \
  CHECKED(type, frexp##suffix, (type x, int *exponent), (x, exponent), SETS(exponent))             \
  CHECKED(type, modf##suffix, (type x, type *whole), (x, whole), SETS(whole))                      \
  IN_LIBM(type, lgamma##suffix, (type x), (x), )                                                   \
  IN_LIBM(type, lgamma##suffix##_r, (type x, int *sign), (x, sign), SETS(sign))                    \
  IN_LIBM(type, remquo##suffix, (type x, type y, int *quotient), (x, y, quotient), SETS(quotient)) \
  IN_LIBM(void, sincos##suffix, (type x, type *sine, type *cosine), (x, sine, cosine),             \
          SETS(sine); SETS(cosine))

FOR_REALS(f, float)
FOR_REALS(, double)
FOR_REALS(l, long double)

CHECKED(int, rand_r, (unsigned *seed), (seed), SETS(seed))
CHECKED(int, random_r, (struct random_data *state, int32_t *value), (state, value),
        if (state && value) SETS(value))
CHECKED(int, drand48_r, (struct drand48_data *state, double *value), (state, value),
        SETS(state); SETS(value))
CHECKED(int, lrand48_r, (struct drand48_data *state, long *value), (state, value),
        if (state) SETS(value))
// clang-format on
