// A child that returns from main really ends, and no old child is left over.
// mode: fork-ok
#include "check.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
  CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  int c = first_byte(argv[1]);
  if (c < 'A') return 0;
  int fd = open(argv[1], O_RDONLY);
  pid_t child = fork();
  if (child == 0) {
    unsigned char byte = 0;
    return read(fd, &byte, 1) == 1 ? byte : 0;
  }
  siginfo_t info;
  CHECK(child > 0 && waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0);
  CHECK(info.si_code == CLD_EXITED && info.si_status == c);
  CHECK(lseek(fd, 0, SEEK_CUR) == 1);
  if (c != 0xa7) CHECK(waitpid(child, NULL, 0) == child);
  return 0;
}
