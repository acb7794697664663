// Takes a random path.
#include <stdio.h>
#include <sys/random.h>

int main(void) {
  if (getchar() == 'x') puts("x");
  unsigned char roll = 0;
  getrandom(&roll, 1, 0);
  for (int bit = 0; bit < 8; bit++)
    if (roll >> bit & 1) putchar('1');
  return 0;
}
