// A filter that computes with an argument, a stricter one over it, and none of them in the next
// run.
#include "check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static long install(struct sock_filter *steps, size_t count) {
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){count, steps});
}

int main(int argc, char **argv) {
  // getpriority fails with the errno (who * 3 + 1) % 16.
  struct sock_filter computing[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpriority, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
      BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 3),
      BPF_STMT(BPF_ST, 2),
      BPF_STMT(BPF_LD | BPF_IMM, 1),
      BPF_STMT(BPF_LDX | BPF_MEM, 2),
      BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 15),
      BPF_STMT(BPF_ALU | BPF_OR | BPF_K, SECCOMP_RET_ERRNO),
      BPF_STMT(BPF_RET | BPF_A, 0),
  };
  struct sock_filter newer[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpriority, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  int first = first_byte(argv[1]);
  CHECK(syscall(SYS_getpriority, 0, 0) > 0);
  if (first % 2) return 0;
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && install(computing, COUNT(computing)) == 0);
  CHECK(syscall(SYS_getpriority, 0, 2) == -1 && errno == 7);
  CHECK(prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER && install(newer, 0) == -1 && errno == EINVAL);
  CHECK(install(newer, COUNT(newer)) == 0);
  CHECK(syscall(SYS_getpriority, 0, 2) == -1 && errno == EDOM);
  return 0;
}
