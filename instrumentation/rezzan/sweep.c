// Answers for a loop that would rather run without its checks. A "no" costs only speed, so nothing
// here faults, reports or asks the kernel.

#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/words.h"

// From this size on, it pays to ask the allocator before reading the range.
enum { ASK_HEAP_BYTES = 1024 };

int __rezzan_is_valid(const void *address, size_t bytes) {
  uintptr_t begin = (uintptr_t)address, end = begin + bytes;
  uintptr_t readable = memory_trusted_end(begin);
  // The word after the last one says how much of that is valid.
  if (readable <= begin || readable - begin < bytes + 2 * REZZAN_WORD)
    return heap_recent_room(begin) >= bytes;
  if (bytes >= ASK_HEAP_BYTES && heap_known_room(begin) >= bytes) return true;
  uintptr_t word = round_down(begin, REZZAN_WORD);
  for (; (word = words_find_marked(word, end)) < end; word += REZZAN_WORD)
    if (first_forbidden_in(word, end) < end) return false;
  return true;
}
