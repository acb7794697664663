// Before the fork server starts, sets up the obstacle to rewinding that OBSTACLE names.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

__attribute__((constructor(200))) static void set_up(void) {
  const char *obstacle = getenv("OBSTACLE");
  const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  // A function of ours would record its edges in whichever run came first.
  void *(*idle)(void *) = (void *(*)(void *))pause;
  pthread_t thread;
  if (!obstacle) return;
  if (!strcmp(obstacle, "dispatch"))
    forbid(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SET_SYSCALL_USER_DISPATCH + 1);
  if (!strcmp(obstacle, "pagemap")) forbid(SYS_pread64, 200, 1 << 20);
  if (!strcmp(obstacle, "scan")) forbid(SYS_ioctl, 200, 1 << 20);
  if (!strcmp(obstacle, "thread")) pthread_create(&thread, NULL, idle, NULL);
  if (!strcmp(obstacle, "vast") &&
      mmap(NULL, 1UL << 35, PROT_READ | PROT_WRITE, anonymous, -1, 0) == MAP_FAILED)
    abort();
}

int main(int argc, char **argv) {
  static volatile char sparse[256][1 << 16];
  unsigned char first = 0;
  if (argc < 2 || read(open(argv[1], O_RDONLY), &first, 1) != 1) return 2;
  return sparse[first][0]++ + (first == 'x');
}
