// Stack tokens that instrumented code does not write or erase by itself.

#include "rezzan/stack.h"

#include "base/syscall.h"
#include "rezzan/entry.h"
#include "rezzan/thread.h"
#include "rezzan/words.h"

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

// Only resident pages are read: most of a stack was never touched, or is not even mapped yet.
void stack_erase_below(uintptr_t high) {
  struct range stack = thread_stack_of(high);
  if (!stack.end) return;
  uint8_t resident[256] = {0};
  uintptr_t low = round_down(stack.begin, PAGE_BYTES), top = round_up(high, PAGE_BYTES);
  for (size_t pages = sizeof resident; (pages = min_size(pages, (top - low) / PAGE_BYTES));) {
    uintptr_t first = top - pages * PAGE_BYTES;
    if (raw_syscall(SYS_mincore, first, pages * PAGE_BYTES, resident) != 0) {
      pages /= 2;
      continue;
    }
    for (uintptr_t page = first; page < top; page += PAGE_BYTES)
      if (resident[(page - first) / PAGE_BYTES] & 1 && memory_probe(page))
        stack_erase(max_size(page, stack.begin), min_size(page + PAGE_BYTES, high));
    top = first;
  }
}

void __rezzan_after_vfork(int pid) {
  if (pid > 0) stack_erase_below((uintptr_t)__builtin_dwarf_cfa());
}
