// Runs a program on a kernel that seems to lack what LACKS names.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// Fails the system call whenever its first argument is at least `lowest` and below `above`.
static void forbid(int number, unsigned lowest, unsigned above) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, lowest, 0, 2),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, above, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    abort();
}

int main(int argc, char **argv) {
  const char *lacks = getenv("LACKS");
  if (!lacks || argc < 2) return 2;
  if (!strcmp(lacks, "dispatch"))
    forbid(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SET_SYSCALL_USER_DISPATCH + 1);
  if (!strcmp(lacks, "pagemap")) forbid(SYS_pread64, 200, 1 << 20);
  if (!strcmp(lacks, "scan")) forbid(SYS_ioctl, 200, 1 << 20);
  return execv(argv[1], argv + 1);
}
