// Reads the file that the last argument names, or stdin. Aborts on an input that starts with CRASH,
// and if it has not been given a fresh process.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int runs_in_this_process;
unsigned letter_counts[26];
int never_changed[100];

int main(int argc, char **argv) {
  FILE *file = argc > 1 ? fopen(argv[argc - 1], "r") : stdin;
  if (!file) abort();
  char text[64] = {0};
  size_t length = fread(text, 1, sizeof text - 1, file);
  if (++*(volatile int *)&runs_in_this_process > 1) abort();
  // The engine never delivers an empty input, so this is one that got lost.
  if (length == 0 || strncmp(text, "CRASH", 5) == 0) abort();
  for (size_t i = 0; i < length; i++)
    if (text[i] >= 'a' && text[i] <= 'z')
      letter_counts[text[i] - 'a']++;
    else if (text[i] >= '0' && text[i] <= '9')
      puts("digit");
  return never_changed[length];
}
