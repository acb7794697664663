// Each first byte reaches lines of its own. The library is letters.cc.

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int in_library(int letter);

static void never_called(void) {
  puts("<script>one</script>");
  puts("two");
  puts("three");
}

int main(int argc, char **argv) {
  int letter = fgetc(fopen(argv[1], "r"));
  if (letter == 'a') {
    puts("a");
  } else if (letter == 'b') {
    puts("b");
  } else if (letter == 'C') {
    abort();
  } else if (letter == 'H') {
    pause();
  } else if (letter == 'N') {
    never_called();
  }
  return in_library(letter);
}
