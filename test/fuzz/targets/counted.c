// A parser that appends a byte to the file `runs`, which a rewound run does only in memory.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  static int earlier_runs;
  char text[256] = "";
  fread(text, 1, sizeof text - 1, argc > 1 ? fopen(argv[1], "r") : stdin);
  fputc('.', fopen("runs", "a"));
  fflush(NULL);
  if (earlier_runs++ || strstr(text, "crash")) abort();
  if (text[0] == '!') pause();
  if (text[0] == '&') system("true");
  for (const char *c = text; *c; c++) {
    if (*c == '<') puts("open");
    if (*c > 'm') putchar('.');
  }
}
