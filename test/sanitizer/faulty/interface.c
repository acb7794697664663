// interface NAME: uses a part of ASan's interface or settings, and prints what it learns.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int counters[7];
static char *volatile block;
static volatile size_t too_many = 9;
static long balance;

static void overflow(void) { (block = malloc(8))[8] = 1; }
static void clear_too_much(void) { memset(block = malloc(8), 0, too_many); }

static void *overflow_in_thread(void *unused) {
  pthread_setname_np(pthread_self(), "decoder");
  overflow();
  return unused;
}

static void *start_decoder(void *routine) {
  pthread_t thread;
  pthread_create(&thread, NULL, routine, overflow_in_thread);
  pthread_join(thread, NULL);
  return NULL;
}

static void on_malloc(const volatile void *pointer, size_t bytes) { balance += bytes; }
static void on_free(const volatile void *pointer) {
  balance -= __sanitizer_get_allocated_size(pointer);
}
static void say_goodbye(void) { dprintf(1, "goodbye after %s\n", __asan_get_report_description()); }
static void leave(int number) { _exit(number); }

static void describe(void) {
  char local[12], name[256];
  void *begin, *frame;
  size_t bytes;
  void *const addresses[] = {counters + 1, local + 1, (block = malloc(5)) + 1};
  for (int i = 0; i < 3; i++) {
    const char *kind = __asan_locate_address(addresses[i], name, sizeof name, &begin, &bytes);
    printf("%s '%s' %zu\n", kind, name, bytes);
  }
  __asan_get_alloc_stack(block, &frame, 1, NULL);
  __sanitizer_symbolize_pc(frame, "%f", name, sizeof name);
  puts(name);
  __sanitizer_symbolize_global(counters, "%g", name, sizeof name);
  puts(name);
  printf("%d %d\n", __sanitizer_get_ownership(block), __sanitizer_get_ownership(block + 1));
  __sanitizer_print_memory_profile(100, 10);
}

static void count(void) {
  __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
  free(block = calloc(3, 5));
  block = realloc(malloc(4), 6);
  printf("%ld\n", balance);
}

// The sum stays in a vector register across the reports.
static void go_on(void) {
  double sum = too_many;
  block = calloc(1, 8);
  for (int i = 0; i < 3; i++) sum = sum * 1.5 + (((volatile char *)block)[8 + i] & 0);
  free(block), free(block);
  printf("%g\n", sum);
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  if (!strcmp(name, "thread")) start_decoder(start_decoder);
  if (!strcmp(name, "dup2")) dup2(open("/dev/null", O_WRONLY), 2), overflow();
  if (!strcmp(name, "freopen")) freopen("/dev/null", "w", stderr), overflow();
  if (!strcmp(name, "close")) close(2), overflow();
  if (!strcmp(name, "abort_handler")) signal(SIGABRT, leave), overflow();
  if (!strcmp(name, "segv_handler")) signal(SIGSEGV, leave), *block = 1;
  if (!strcmp(name, "goodbye")) __sanitizer_set_death_callback(say_goodbye), overflow();
  if (!strcmp(name, "memset")) clear_too_much();
  if (!strcmp(name, "describe")) describe();
  if (!strcmp(name, "count")) count();
  if (!strcmp(name, "go_on")) go_on();
  return 0;
}
