// Reads its input, then the file "settings" and a file that is missing. Starts a child process if
// the input begins with a digit.
#include <ctype.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int first = getchar();
  FILE *settings = fopen("settings", "r");
  if (settings && getc(settings) == 'v') puts("verbose");
  if (access("settings.local", R_OK) == 0) puts("local");
  if (isdigit(first)) {
    if (fork() == 0) _exit(0);
    wait(NULL);
  }
  return 0;
}
