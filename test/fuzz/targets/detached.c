// Aborts if it has a terminal, or if its fork server does not lead a session.
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  if (getsid(0) != getpid() || open("/dev/tty", O_RDONLY) >= 0) abort();
  __AFL_INIT();
  char first;
  if (read(STDIN_FILENO, &first, 1) == 1 && first == 'h') write(STDOUT_FILENO, &first, 1);
  return 0;
}
