// Each first letter has an edge of its own. No mutation finds the long word.

#include <stdio.h>
#include <string.h>

static volatile int sink;

static unsigned hash(const char *text) {
  unsigned value = 0;
  while (*text) value = value * 0x01000193 + (unsigned char)*text++;
  return value;
}

int main(int argc, char **argv) {
  char text[32] = "";
  fread(text, 1, sizeof text - 1, fopen(argv[argc - 1], "r"));
  if (text[0] < 'a') sink = 1;
  if (text[0] > 'z') sink += 2;
  if (hash(text) == hash("planted")) puts("found");
}
