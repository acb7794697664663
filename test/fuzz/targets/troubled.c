// Does after reading its input what argv[1] names, each from a function of its own.

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

static char input[64];

static inline __attribute__((always_inline)) long read_input(void) {
  return read(STDIN_FILENO, input, sizeof input);
}

static __attribute__((noinline)) int run_helper(void) { return system("exit 0") + 1; }

static __attribute__((noinline)) int call_neighbour(void) {
  struct sockaddr_un address = {AF_UNIX, "neighbour\033[2J"};
  return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address) + 1;
}

static __attribute__((noinline)) int compute(void) {
  volatile unsigned sum = 0;
  for (unsigned i = 0; i < 1000000; i++) sum += i;
  return (int)sum;
}

static __attribute__((noinline)) int chatter(void) {
  static char buffer[1 << 16];
  int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 100; i++)
    if (read(zeros, buffer, sizeof buffer) < 0) return 1;
  return 0;
}

static void *help_in_thread(void *result) {
  *(int *)result = run_helper();
  return NULL;
}

static __attribute__((noinline)) int delegate(void) {
  pthread_t thread;
  int result = 0;
  if (pthread_create(&thread, NULL, help_in_thread, &result) == 0) pthread_join(thread, NULL);
  return result;
}

// The call is made with rsp and rbp leading nowhere.
static __attribute__((noinline)) int lose_the_stack(void) {
  long result = 16;  // ioctl
  __asm__ volatile(
      "mov %%rsp, %%r12; mov %%rbp, %%r13; mov $8, %%rsp; mov $8, %%rbp\n"
      "syscall\n"
      "mov %%r12, %%rsp; mov %%r13, %%rbp"
      : "+a"(result)
      : "D"(0), "S"(0x7654), "d"(0)
      : "rcx", "r11", "r12", "r13", "memory");
  return (int)result;
}

int main(int argc, char **argv) {
  const char *trouble = argc > 1 ? argv[1] : "";
  if (strcmp(trouble, "clock") == 0 && time(NULL) == 0) return 1;
  if (strcmp(trouble, "deaf") == 0 || read_input() < 0) return 0;
  if (strcmp(trouble, "helper") == 0) return run_helper() & 1;
  if (strcmp(trouble, "thread") == 0) return delegate() & 1;
  if (strcmp(trouble, "neighbour") == 0) return call_neighbour() & 1;
  if (strcmp(trouble, "compute") == 0) return compute() & 1;
  if (strcmp(trouble, "chatter") == 0) return chatter();
  if (strcmp(trouble, "lost") == 0) return lose_the_stack() & 1;
  return 0;
}
