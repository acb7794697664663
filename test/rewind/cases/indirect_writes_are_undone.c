// Writes made through pointers or by libc, even to start-up heap, are undone.
#include "check.h"

static char title[32] = "untitled";
static int order[4] = {3, 1, 2, 0};
static char *volatile targets[2] = {title};

__attribute__((constructor)) static void allocate(void) { targets[1] = strdup("untitled"); }

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(int argc, char **argv) {
  CHECK(strcmp(targets[0], "untitled") == 0);
  CHECK(targets[1] && strcmp(targets[1], "untitled") == 0);
  CHECK(order[0] == 3 && order[3] == 0);
  int c = first_byte(argv[1]);
  if (c == 0xa7)
    qsort(order, 4, sizeof order[0], compare);
  else if (c >= 'a')
    snprintf(targets[c & 1], 9, "doc%d", c);
  return 0;
}
