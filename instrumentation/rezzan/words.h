// Filling and searching ranges of whole words with vector instructions.
#pragma once

#include <emmintrin.h>

#include "rezzan/token.h"

// From this size on, a call for wider vectors pays.
enum { WORDS_LONG_BYTES = 256 };

extern bool words_have_xsave __attribute__((visibility("hidden")));

void words_init(void);
void words_fill_long(uintptr_t begin, uintptr_t end, uint64_t first, uint64_t step);
uintptr_t words_skip_unmarked(uintptr_t begin, uintptr_t end);

// Clears memory from `begin` on for as long as most of it is zero already, and returns where it
// has stopped. Reading is twice as fast as writing. The bounds may be any addresses.
uintptr_t words_clear_while_sparse(uintptr_t begin, uintptr_t end);

// Stores `first`, `first + step` and so on. Does nothing if `end` is not above `begin`.
static inline void words_fill_short(uintptr_t begin, uintptr_t end, uint64_t first, uint64_t step) {
  __m128i pair = _mm_set_epi64x(first + step, first);
#pragma nounroll
  for (; begin + sizeof pair <= end; begin += sizeof pair) {
    _mm_storeu_si128((__m128i *)begin, pair);
    pair = _mm_add_epi64(pair, _mm_set1_epi64x(2 * step));
  }
  if (begin < end) *word_at(begin) = _mm_cvtsi128_si64(pair);
}

static inline void words_fill(uintptr_t begin, uintptr_t end, uint64_t first, uint64_t step) {
  if (end >= begin + WORDS_LONG_BYTES)
    words_fill_long(begin, end, first, step);
  else
    words_fill_short(begin, end, first, step);
}

static inline void words_fill_tokens(uintptr_t begin, uintptr_t end, enum rezzan_kind kind) {
  words_fill(begin, end, rezzan_token(begin, kind), REZZAN_WORD);
}

static inline void words_clear(uintptr_t begin, uintptr_t end) { words_fill(begin, end, 0, 0); }

// The first marked word from `begin` up to `end`, or else an address that is not below `end`.
static inline uintptr_t words_find_marked(uintptr_t begin, uintptr_t end) {
  if (end >= begin + WORDS_LONG_BYTES / 2) begin = words_skip_unmarked(begin, end);
  while (begin < end && !is_marked(begin)) begin += REZZAN_WORD;
  return begin;
}

// For after handling stack tokens. One that stayed in a register could be saved at its own address
// once its frame is gone, by a signal, the loader or a push, and be valid there. These are all the
// scratch registers that the functions above use.
static inline void words_wipe_registers(void) {
  __asm__ volatile(
      ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n pxor %%xmm\\n, %%xmm\\n\n .endr\n"
      ".irp r, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d\n xor %%\\r, %%\\r\n .endr"
      :
      :
      : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "rax", "rcx", "rdx", "rsi",
        "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}
