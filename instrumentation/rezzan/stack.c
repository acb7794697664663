// Stack tokens that instrumented code does not write or erase by itself.

#include "rezzan/stack.h"

#include "base/syscall.h"
#include "rezzan/entry.h"
#include "rezzan/thread.h"
#include "rezzan/words.h"

// How much is erased below a frame whose stack has no known bounds.
#define UNKNOWN_STACK_BYTES (8UL << 20)

void __rezzan_guard_alloca(void *object, size_t bytes) {
  uintptr_t begin = (uintptr_t)object, end = round_up(begin + bytes, REZZAN_WORD);
  words_fill_tokens(begin - REZZAN_LEFT_REDZONE, begin, REZZAN_ALLOCA_LEFT);
  words_fill_tokens(end, end + REZZAN_ALLOCA_RIGHT_REDZONE, REZZAN_ALLOCA_RIGHT);
  if (bytes) *word_at(end - REZZAN_WORD) = REZZAN_JUNK;
  set_boundary(begin + bytes);
  words_wipe_registers();
}

void stack_erase(uintptr_t low, uintptr_t high) {
  low = round_up(low, REZZAN_WORD);
  high = round_down(high, REZZAN_WORD);
  for (uintptr_t word = low; (word = words_find_marked(word, high)) < high; word += REZZAN_WORD)
    if (is_token(word) && is_stack_kind(token_kind(word))) *word_at(word) = 0;
  words_wipe_registers();
}

void __rezzan_erase_stack(void *low, void *high) { stack_erase((uintptr_t)low, (uintptr_t)high); }

uintptr_t stack_erase_readable(uintptr_t low, uintptr_t high) {
  while (low < high && memory_probe(low)) {
    uintptr_t end = min_size(round_up(low + 1, PAGE_BYTES), high);
    stack_erase(low, end);
    low = end;
  }
  return low;
}

// Only resident pages are read: the others were never touched, or are not even mapped yet.
void stack_erase_used(struct range stack) {
  if (stack.begin >= stack.end) return;
  uint8_t resident[256] = {0};
  uintptr_t low = round_down(stack.begin, PAGE_BYTES), top = round_up(stack.end, PAGE_BYTES);
  for (size_t pages = sizeof resident; (pages = min_size(pages, (top - low) / PAGE_BYTES));) {
    uintptr_t first = top - pages * PAGE_BYTES;
    if (raw_syscall(SYS_mincore, first, pages * PAGE_BYTES, resident) != 0) {
      pages /= 2;
      continue;
    }
    for (uintptr_t page = first; page < top; page += PAGE_BYTES)
      if (resident[(page - first) / PAGE_BYTES] & 1)
        stack_erase_readable(max_size(page, stack.begin), min_size(page + PAGE_BYTES, stack.end));
    top = first;
  }
}

void stack_erase_below(uintptr_t high) {
  thread_refresh();
  struct range stack = thread_stack_of(high);
  stack_erase_used((struct range){stack.end ? stack.begin : high - UNKNOWN_STACK_BYTES, high});
}

void __rezzan_after_vfork(int pid) {
  if (pid > 0) stack_erase_below((uintptr_t)__builtin_dwarf_cfa());
}
