// Freed blocks of any size are reused under a filter that kills the calls which seal them.
#include "check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define KILL(call)                                       \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

const char *__asan_default_options(void) { return "quarantine_size_mb=1"; }

static void churn(int count) {
  enum { SIZE = 120000 };
  for (int i = 0; i < count; i++) {
    volatile char *block = calloc(SIZE, 1);
    CHECK(block && block[SIZE - 1] == 0);
    block[0] = 1;
    free((char *)block);
  }
}

int main(int argc, char **argv) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), KILL(madvise),
                                KILL(mprotect), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  int c = first_byte(argv[1]);
  churn(2);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(c & 1 ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0
              : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
  churn(20);
  return 0;
}
