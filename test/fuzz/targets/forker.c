// Starts a child process for every input.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  if (getchar() == 'x') puts("x");
  if (fork() == 0) _exit(0);
  wait(NULL);
  return 0;
}
