// An allow-list that covers the stock fork server is in place before __AFL_INIT. The campaign must
// run.
// input: stdin
// mode: fork-ok
#include "check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(call)                                      \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(void) {
  struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                ALLOW(read),
                                ALLOW(write),
                                ALLOW(openat),
                                ALLOW(close),
                                ALLOW(lseek),
                                ALLOW(fcntl),
                                ALLOW(ioctl),
                                ALLOW(newfstatat),
                                ALLOW(fstat),
                                ALLOW(mmap),
                                ALLOW(munmap),
                                ALLOW(mprotect),
                                ALLOW(brk),
                                ALLOW(shmat),
                                ALLOW(shmdt),
                                ALLOW(getrandom),
                                ALLOW(clone),
                                ALLOW(wait4),
                                ALLOW(kill),
                                ALLOW(tgkill),
                                ALLOW(getpid),
                                ALLOW(gettid),
                                ALLOW(rt_sigaction),
                                ALLOW(rt_sigprocmask),
                                ALLOW(rt_sigreturn),
                                ALLOW(set_robust_list),
                                ALLOW(futex),
                                ALLOW(exit_group),
                                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  __AFL_INIT();
  if (getchar() > 'm') puts("late letter");
  return 0;
}
