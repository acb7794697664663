// Docker's default profile denies kcmp. Duplicates from before the fork server still share an
// offset.
#include "../../rewind/cases/check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static int original, copy;

__attribute__((constructor)) static void set_up(void) {
  struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kcmp, 0, 1),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
  copy = dup(original = open("/proc/self/exe", O_RDONLY));
}

int main(int argc, char **argv) {
  if (first_byte(argv[1]) != 'A') return 0;
  CHECK(lseek(original, 0, SEEK_SET) == 0 && lseek(copy, 5, SEEK_SET) == 5);
  CHECK(lseek(original, 0, SEEK_CUR) == 5);
  return 0;
}
