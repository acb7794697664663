// What happens around each input of a libFuzzer-style harness.

#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/leak.h"
#include "rezzan/report.h"

void *__rezzan_copy_input(const void *data, size_t bytes) {
  __rezzan_between_inputs();
  void *copy = heap_allocate(bytes, 0, HEAP_MALLOC, trace_here());
  if (!copy) report_failed_allocation(bytes);
  return REAL(memmove)(copy, data, bytes);
}

void __rezzan_free_input(void *copy, void *frame_end) {
  heap_free(copy, trace_here());
  leak_after_input((uintptr_t)frame_end);
}
