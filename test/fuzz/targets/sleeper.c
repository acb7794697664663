// Once the file "sleep" exists, a run starts a child, creates "asleep", and both never end.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  if (getchar() == 'x') puts("x");
  if (access("sleep", F_OK) != 0) return 0;
  if (fork() == 0) creat("asleep", 0600);
  for (;;) pause();
}
