// The exact verdict on an access whose check has seen the mark. Uses no vector registers, because
// instrumented code keeps values there.

#include "rezzan/report.h"
#include "rezzan/stale.h"
#include "rezzan/words.h"

// x87, SSE, AVX and AVX-512: all that the runtime and libc can change.
enum { VECTOR_STATES = 0xe7, XSAVE_BYTES = 2688, XSAVE_HEADER = 512, XSAVE_ALIGNMENT = 64 };

// Called from check.S.
void suspect_check(uintptr_t address, size_t bytes, enum access_type type);

static inline uintptr_t first_forbidden(uintptr_t address, uintptr_t end) {
  for (uintptr_t word = round_down(address, REZZAN_WORD); word < end; word += REZZAN_WORD) {
    uintptr_t forbidden = is_marked(word) ? first_forbidden_in(word, end) : end;
    if (forbidden < end) return max_size(forbidden, address);
  }
  return end;
}

__attribute__((noinline)) static void judge(uintptr_t address, size_t bytes,
                                            enum access_type type) {
  _Alignas(XSAVE_ALIGNMENT) uint8_t vectors[XSAVE_BYTES];
  bytes_fill(vectors + XSAVE_HEADER, 0, XSAVE_ALIGNMENT);
  if (words_have_xsave)
    __asm__ volatile("xsave64 %0" : "+m"(vectors) : "a"(VECTOR_STATES), "d"(0));
  else
    __asm__ volatile("fxsave64 %0" : "+m"(vectors));
  uintptr_t forbidden, end = address + bytes;
  while ((forbidden = first_forbidden(address, end)) < end && stale_erase_at(forbidden)) continue;
  if (forbidden < end) report_own_access(address, bytes, forbidden, type);
  if (words_have_xsave)
    __asm__ volatile("xrstor64 %0" : : "m"(vectors), "a"(VECTOR_STATES), "d"(0));
  else
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors));
}

void suspect_check(uintptr_t address, size_t bytes, enum access_type type) {
  if (first_forbidden(address, address + bytes) < address + bytes) judge(address, bytes, type);
}
