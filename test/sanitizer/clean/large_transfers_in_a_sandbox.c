// A filter need not allow calls that the program never makes, such as fstat.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FORBID(call)                                     \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static int enter_sandbox(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      FORBID(fstat),
      FORBID(newfstatat),
      FORBID(getsockopt),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0);
}

int main(void) {
  enum { BYTES = 1 << 16 };
  char *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int fd = open("/dev/zero", O_RDWR), ends[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) || enter_sandbox()) return 1;
  if (read(fd, buffer, BYTES) != BYTES || write(fd, buffer, BYTES) != BYTES) return 2;
  if (write(ends[0], buffer, 9) != 9 || recv(ends[1], buffer, 4, MSG_TRUNC) != 9) return 3;
  return 0;
}
