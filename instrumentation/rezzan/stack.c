// Stack tokens that instrumented code does not write or erase by itself.

#include "rezzan/stack.h"

#include "base/syscall.h"
#include "rezzan/entry.h"
#include "rezzan/thread.h"
#include "rezzan/words.h"

static void guard(uintptr_t object, size_t bytes, size_t right_bytes, enum rezzan_kind left,
                  enum rezzan_kind right) {
  uintptr_t end = round_up(object + bytes, REZZAN_WORD);
  words_fill_tokens(object - REZZAN_LEFT_REDZONE, object, left);
  words_fill_tokens(end, end + right_bytes, right);
  if (bytes) *word_at(end - REZZAN_WORD) = REZZAN_JUNK;
  set_boundary(object + bytes);
  words_wipe_registers();
}

void __rezzan_guard_variable(void *variable, size_t bytes, size_t right) {
  guard((uintptr_t)variable, bytes, right, REZZAN_STACK_LEFT, REZZAN_STACK_RIGHT);
}

void __rezzan_guard_alloca(void *object, size_t bytes) {
  guard((uintptr_t)object, bytes, REZZAN_ALLOCA_RIGHT_REDZONE, REZZAN_ALLOCA_LEFT,
        REZZAN_ALLOCA_RIGHT);
}

void __rezzan_end_scope(void *variable, size_t bytes) {
  uintptr_t begin = (uintptr_t)variable;
  words_fill_tokens(begin, begin + min_size(bytes, REZZAN_MAX_SCOPE_BYTES), REZZAN_STACK_SCOPE);
  words_wipe_registers();
}

void __rezzan_clear_scope(void *variable, size_t bytes) {
  uintptr_t begin = (uintptr_t)variable, end = begin + min_size(bytes, REZZAN_MAX_SCOPE_BYTES);
  // Unchecked code may have overwritten one end.
  if (is_marked(begin) || is_marked(end - REZZAN_WORD)) words_clear(begin, end);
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
