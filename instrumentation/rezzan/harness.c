// What happens around each input of a libFuzzer-style harness.

#include <string.h>

#include "rezzan/entry.h"
#include "rezzan/heap.h"
#include "rezzan/report.h"

void *__rezzan_copy_input(const void *data, size_t bytes) {
  void *copy = heap_allocate(bytes, 0, HEAP_MALLOC, trace_here());
  if (!copy) report_failed_allocation(bytes);
  return REAL(memmove)(copy, data, bytes);
}

void __rezzan_free_input(void *copy) { heap_free(copy, trace_here()); }
