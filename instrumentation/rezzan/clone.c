#include "rezzan/clone.h"

#include <sched.h>
#include <stdarg.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/object.h"
#include "rezzan/stack.h"

// For a stack that is a bare mapping.
#define ASSUMED_STACK_BYTES (8UL << 20)

static struct child {
  struct range stack;
  long id;
} children[16];
static size_t started;

static void forget(struct child *child) {
  stack_erase_used(child->stack);
  child->stack.end = child->stack.begin;
}

bool clone_erase_stack_at(uintptr_t address) {
  bool is_erased = false;
  for (size_t i = 0; i < min_size(started, COUNT_OF(children)); i++) {
    if (!range_has(children[i].stack, address) || children[i].id == raw_syscall(SYS_gettid))
      continue;
    forget(&children[i]);
    is_erased = true;
  }
  return is_erased;
}

static struct range stack_ending_at(uintptr_t end) {
  struct object object = object_around(end - 1);
  bool is_known = object.place != OBJECT_UNKNOWN && object.begin < end;
  return (struct range){is_known ? object.begin : end - min_size(end, ASSUMED_STACK_BYTES), end};
}

static void remember(struct range stack, long id) {
  bool is_held = lock_enter();
  struct child *child = &children[started++ % COUNT_OF(children)];
  forget(child);
  *child = (struct child){stack, id};
  lock_leave(is_held);
}

INTERPOSE int clone(int (*routine)(void *), void *stack_end, int flags, void *argument, ...) {
  va_list rest;
  va_start(rest, argument);
  void *parent_id = va_arg(rest, void *), *storage = va_arg(rest, void *);
  void *child_id = va_arg(rest, void *);
  va_end(rest);
  clone_erase_stack_at((uintptr_t)stack_end - 1);
  bool is_shared = stack_end && (flags & CLONE_VM);
  struct range stack = is_shared ? stack_ending_at((uintptr_t)stack_end) : (struct range){0, 0};
  int id = REAL(clone)(routine, stack_end, flags, argument, parent_id, storage, child_id);
  if (id <= 0 || !is_shared) return id;
  if (flags & CLONE_VFORK)
    stack_erase_used(stack);
  else
    remember(stack, id);
  return id;
}
