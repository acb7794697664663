// Overflows of several objects by one store without a line, as the optimizer leaves it when it has
// merged several stores.

#include <stdio.h>
#include <stdlib.h>

char first[8], second[16];

static void store_without_a_line(volatile char *byte);

__attribute__((noinline)) void one_bug_in_any_block(volatile char *block) { block[24] = 0; }

int main(void) {
  char *name = malloc(8);
  char *table = malloc(16);
  char *row = malloc(24);
  char *volatile end = name;
  switch (getchar()) {
    case 'A': end = name + 8; break;
    case 'B': end = table + 16; break;
    case 'C': end = row + 24; break;
    case 'G': end = first + 8; break;
    case 'H': end = second + 16; break;
    case '1': row = malloc(23);  // Falls through.
    case '2': one_bug_in_any_block(row); break;
  }
  store_without_a_line(end);
}

#line 0
static void store_without_a_line(volatile char *byte) { *byte = 0; }
