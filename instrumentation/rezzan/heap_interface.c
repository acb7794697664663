// The functions of ASan's interface that ask about the allocator.

#include "base/bytes.h"
#include "rezzan/census.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/printer.h"
#include "rezzan/report.h"

static bool find_live(const volatile void *pointer, struct heap_block *block) {
  return heap_live_block_around((uintptr_t)pointer, block) && block->begin == (uintptr_t)pointer;
}

INTERFACE(size_t __sanitizer_get_estimated_allocated_size(size_t bytes)) { return bytes; }

INTERFACE(int __sanitizer_get_ownership(const volatile void *pointer)) {
  struct heap_block block;
  return find_live(pointer, &block);
}

INTERFACE(size_t __sanitizer_get_allocated_size(const volatile void *pointer)) {
  struct heap_block block;
  if (find_live(pointer, &block)) return block.bytes;
  if (pointer) report_bad_size_query("__sanitizer_get_allocated_size", (uintptr_t)pointer);
  return 0;
}

// The next two came with LLVM 17.
INTERFACE(size_t __sanitizer_get_allocated_size_fast(const volatile void *pointer)) {
  struct heap_block block;
  return heap_block_at((uintptr_t)pointer, &block) ? block.bytes : 0;
}

INTERFACE(const void *__sanitizer_get_allocated_begin(const void *pointer)) {
  struct heap_block block;
  return heap_live_block_around((uintptr_t)pointer, &block) ? (const void *)block.begin : NULL;
}

INTERFACE(size_t __sanitizer_get_current_allocated_bytes(void)) { return heap_usage.live_bytes; }
INTERFACE(size_t __sanitizer_get_heap_size(void)) { return heap_extent().mapped_bytes; }

INTERFACE(size_t __sanitizer_get_free_bytes(void)) {
  struct heap_extent extent = heap_extent();
  size_t taken = heap_usage.live_bytes + extent.quarantine_bytes;
  return extent.mapped_bytes - min_size(taken, extent.mapped_bytes);
}

// As with ASan: what is given back to the kernel does not count as the heap's.
INTERFACE(size_t __sanitizer_get_unmapped_bytes(void)) { return 0; }

INTERFACE(void __sanitizer_purge_allocator(void)) { heap_drain(); }

INTERFACE(int __asan_update_allocation_context(void *pointer)) {
  struct heap_block block;
  if (!heap_live_block_around((uintptr_t)pointer, &block)) return 0;
  heap_set_trace(block.begin, trace_here());
  return 1;
}

INTERFACE(void __asan_print_accumulated_stats(void)) {
  struct heap_extent extent = heap_extent();
  printer_acquire();
  printer_text("Stats: %zu bytes in %zu live blocks, %zu in quarantine, %zu mapped\n",
               heap_usage.live_bytes, heap_usage.live_blocks, extent.quarantine_bytes,
               extent.mapped_bytes);
  printer_release();
}

INTERFACE(void __sanitizer_print_memory_profile(size_t top_percent, size_t max_groups)) {
  printer_acquire();
  struct census census;
  bool is_held = lock_enter();
  census_take(&census);
  size_t total = heap_usage.live_bytes, shown = 0;
  lock_leave(is_held);
  printer_text(
      "Live Heap Allocations: %zu bytes in %zu chunks; showing top %zu%% (at most %zu unique "
      "contexts)\n",
      total, census.count, top_percent, max_groups);
  size_t groups = min_size(census_group(&census), max_groups);
  for (size_t i = 0; i < groups && shown * 100 < total * top_percent; i++) {
    const struct counted *group = &census.blocks[i];
    printer_text("%zu byte(s) (%zu%%) in %u allocation(s)\n", group->bytes,
                 group->bytes * 100 / total, group->members);
    printer_kept_trace(group->allocated);
    shown += group->bytes;
  }
  census_drop(&census);
  printer_release();
}
