// leaks NAME: loses blocks, or keeps them, in the named way.
#include <pthread.h>
#include <sanitizer/lsan_interface.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void **volatile block;
static sem_t ready;

static void lose_list(void) {
  block = malloc(100);
  *block = malloc(20);
  block = NULL;
}

static void lose_large(void) { block = malloc(1 << 20), block = NULL; }

static void keep_in_region(void) {
  void **region = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *region = malloc(30);
  __lsan_register_root_region(region, 4096);
}

static void *hold(void *loses) {
  static __thread void *volatile local;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  void *volatile on_stack = malloc(11);
  local = malloc(12);
  if (loses) lose_large();
  // The only pointer to this block is in a register.
  register void *held __asm__("r12") = malloc(13);
  sem_post(&ready);
  for (;;) __asm__ volatile("mov $34, %%eax; syscall" : : "r"(held) : "rax", "rcx", "r11");
}

static void *finish(void *argument) { return argument; }

static void start_threads(int loses) {
  pthread_t thread;
  pthread_create(&thread, NULL, finish, NULL);
  pthread_join(thread, NULL);
  for (int i = 0; i < 3; i++) {
    pthread_create(&thread, NULL, hold, loses && !i ? &ready : NULL);
    sem_wait(&ready);
  }
}

static int fork_and_exit(void) {
  int status = 1;
  if (!fork()) exit(0);
  wait(&status);
  return status;
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  if (!strcmp(name, "list")) lose_list(), lose_list(), lose_large();
  if (!strcmp(name, "exit")) block = malloc(7), block = NULL, exit(0);
  if (!strcmp(name, "disabled")) __lsan_disable(), lose_list(), __lsan_enable();
  if (!strcmp(name, "region")) keep_in_region();
  if (!strcmp(name, "threads")) return start_threads(0), fork_and_exit();
  if (!strcmp(name, "thread_loses")) start_threads(1);
  if (!strcmp(name, "asks")) {
    int before = __lsan_do_recoverable_leak_check();
    lose_large();
    printf("%d %d\n", before, __lsan_do_recoverable_leak_check());
  }
  return 0;
}
