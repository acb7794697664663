// Prints how many steps of case.h's loop this machine takes in a millisecond.
#define STEPS_PER_MS 1000000
#include <stdio.h>
#include "../case.h"

int main(void) {
  work_ms(100);
  printf("%ld\n", (long)(100.0 * STEPS_PER_MS / (clock() * 1000.0 / CLOCKS_PER_SEC)));
}
