#include "rezzan/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/fault.h"
#include "rezzan/heap.h"
#include "rezzan/interpose.h"
#include "rezzan/stack.h"

#define MAX_MAIN_STACK_BYTES (1UL << 30)

__thread struct thread thread;

struct start {
  void *(*routine)(void *);
  void *argument;
  uint32_t number;
};

void thread_init(void) {
  struct rlimit limit = {0, 0};
  raw_syscall(SYS_getrlimit, RLIMIT_STACK, &limit);
  // The program's name is the last thing on the main stack.
  uintptr_t end = round_up(getauxval(AT_EXECFN), PAGE_BYTES);
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  size_t bytes = min_size(limit.rlim_cur, MAX_MAIN_STACK_BYTES);
  if (end - here < bytes) thread.stack = (struct range){end - bytes, end};
}

static struct range own_stack(void) {
  pthread_attr_t attributes;
  void *begin = NULL;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &begin, &bytes);
    pthread_attr_destroy(&attributes);
  }
  return (struct range){(uintptr_t)begin, (uintptr_t)begin + bytes};
}

static void *run_thread(void *argument) {
  struct start start = *(struct start *)argument;
  thread.number = start.number;
  heap_free(argument, HEAP_MALLOC, 0);
  thread.stack = own_stack();
  // After fork, the stacks of the parent's other threads are reused with all their frames.
  stack_erase_below((uintptr_t)__builtin_frame_address(0));
  void *result;
  pthread_cleanup_push(fault_remove_stack, fault_add_stack());
  result = start.routine(start.argument);
  pthread_cleanup_pop(true);
  return result;
}

INTERPOSE int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument) {
  static _Atomic uint32_t created;
  struct start *start = heap_allocate(sizeof *start, HEAP_ALIGNMENT, HEAP_MALLOC, 0);
  if (!start) return EAGAIN;
  *start = (struct start){routine, argument, ++created};
  int error = REAL(pthread_create)(handle, attributes, run_thread, start);
  if (error) heap_free(start, HEAP_MALLOC, 0);
  return error;
}
