// Makes a system call that no kernel has, and nothing else. Every run bails, so the campaign uses
// plain forks, and nothing hides what they cost.

#include <unistd.h>

enum { NO_SUCH_CALL = 100000 };

int main(void) { return syscall(NO_SUCH_CALL) == 0; }
