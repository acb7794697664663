// Sleeps for as many microseconds as the input says, then exits with the code that it gives.
// A third word makes it fork first, so that the sleep happens in a rerun.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char line[64] = "", *rest = line;
  if (!fgets(line, sizeof line, stdin)) return 0;
  long microseconds = strtol(rest, &rest, 10), code = strtol(rest, &rest, 10);
  if (*rest == ' ' && fork() == 0) _exit(0);
  usleep(microseconds);
  return (int)code;
}
