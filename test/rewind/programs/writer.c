// Adds a byte to a log, then starts a process if the input says so. Exits with the log's length.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  char first = 0;
  int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (read(STDIN_FILENO, &first, 1) != 1 || write(log, &first, 1) != 1) return 0;
  if (first == 'F' && fork() == 0) _exit(0);
  wait(NULL);
  return (int)lseek(log, 0, SEEK_CUR);
}
