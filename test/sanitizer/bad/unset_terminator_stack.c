// stack-buffer-overflow: the array's last byte is never written, on a stack that held zeros.
#include <string.h>

static volatile long sink;
static char *volatile text;

__attribute__((noinline)) static void clear_stack(void) {
  char area[4096];
  explicit_bzero(area, sizeof area);
}

__attribute__((noinline)) static void measure(int is_terminated) {
  char array[13];
  text = array;
  memset(text, 'a', sizeof array - 1);
  if (is_terminated) text[sizeof array - 1] = '\0';
  sink = strlen(text);
}

int main(int argc, char **argv) {
  clear_stack();
  measure(argc > 1);
  return 0;
}
