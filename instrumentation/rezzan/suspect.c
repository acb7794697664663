// The exact verdict on an access whose check has seen the mark. Uses no vector registers.

#include "rezzan/report.h"
#include "rezzan/token.h"

// Called from check.S.
void suspect_check(uintptr_t address, size_t bytes, enum access_type type);

void suspect_check(uintptr_t address, size_t bytes, enum access_type type) {
  uintptr_t end = address + bytes;
  for (uintptr_t word = round_down(address, REZZAN_WORD); word < end; word += REZZAN_WORD) {
    uintptr_t forbidden = is_marked(word) ? first_forbidden_in(word, end) : end;
    if (forbidden < end) report_own_access(address, bytes, max_size(forbidden, address), type);
  }
}
