// Exits with 1 if a new file seems older than the time in its input.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
  char text[32] = "";
  struct stat status;
  if (read(STDIN_FILENO, text, sizeof text - 1) < 1) return 2;
  if (fstat(creat("new", 0600), &status) != 0 || unlink("new") != 0) return 2;
  return status.st_mtim.tv_sec * 1000000000L + status.st_mtim.tv_nsec < strtol(text, NULL, 10);
}
