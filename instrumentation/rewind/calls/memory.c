#include "rewind/calls/memory.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/calls/descriptors.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/regions.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/worker.h"
#include "rewind/zone.h"
#include "vfs/vfs.h"

#define ADDRESS_LIMIT (1UL << 47)

// Empty if the kernel is sure to reject it or to do nothing.
static struct range pages_at(long address, long bytes) {
  uintptr_t start = address, size = bytes;
  if (start % PAGE_BYTES || start >= ADDRESS_LIMIT || size > ADDRESS_LIMIT - start)
    return (struct range){0, 0};
  return (struct range){start, start + round_up(size, PAGE_BYTES)};
}

// Whether the call finds in `range` what it would find in a plain fork.
static bool is_as_in_fork(struct range range) {
  return !range_overlaps(range, ZONE) && !range_overlaps(range, heap_spare());
}

static bool begin_change(struct range range) {
  if (!is_as_in_fork(range) || !mappings_have_room()) return false;
  if (!range_is_empty(mappings_first_not_owned(range))) regions_follow_stack();
  heap_note_change(range);
  return true;
}

static long bail(void) { return gate_bail("changes its mappings in a way that cannot be undone"); }

static bool touches_snapshot(struct range range) { return regions_next(NULL, range) != NULL; }

// A failed call has to leave everything as it was, which is no longer so after a takeover.
static long fail(long error, size_t wanted_bytes, bool has_taken_over) {
  if (error == -ENOMEM && limits_are_to_blame(wanted_bytes)) return limits_bail();
  return has_taken_over ? bail() : error;
}

static long descriptor_to_map(int fd, int protection, int flags) {
  if (flags & MAP_ANONYMOUS) return 0;
  if (!worker_uses_vfs())
    return worker_has_snapshot() ? descriptors_to_map(fd, flags) : CALL_NEEDS_RUN;
  long real = vfs_descriptor_to_map(fd, protection, flags);
  return real == CALL_BAIL ? gate_bail(vfs_bail_reason()) : real;
}

long memory_mmap(const struct call *call) {
  int protection = (int)call->arg[2], flags = (int)call->arg[3];
  bool is_shared = flags & MAP_SHARED, is_fixed = flags & MAP_FIXED;
  if (flags & (MAP_HUGETLB | MAP_GROWSDOWN | MAP_LOCKED)) return bail();
  // What a run writes to shared memory would outlast it.
  if (!worker_has_snapshot() && is_shared && ((flags & MAP_ANONYMOUS) || protection != PROT_READ))
    return CALL_NEEDS_RUN;
  struct call real = *call;
  real.arg[4] = descriptor_to_map((int)call->arg[4], protection, flags);
  if (real.arg[4] < 0) return real.arg[4];
  if (!worker_has_snapshot()) return gate_pass(&real);

  struct range wanted = call->arg[0] ? pages_at(call->arg[0], call->arg[1]) : (struct range){0, 0};
  bool replaces = is_fixed && !(flags & MAP_FIXED_NOREPLACE);
  if (!is_as_in_fork(wanted) || !mappings_have_room()) return bail();
  if (replaces && !(begin_change(wanted) && mappings_take_over(wanted, TAKE_PLACE))) return bail();
  long address = gate_pass(&real);
  if (syscall_failed(address))
    return fail(address, call->arg[1], replaces && touches_snapshot(wanted));
  mappings_note_mapped(pages_at(address, call->arg[1]));
  return address;
}

long memory_munmap(const struct call *call) {
  if (!worker_has_snapshot()) return gate_pass(call);
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (!begin_change(range) || !mappings_take_over(range, TAKE_PLACE)) return bail();
  long result = gate_pass(call);
  if (result < 0) return fail(result, 0, touches_snapshot(range));
  mappings_note_unmapped(range);
  return result;
}

long memory_mremap(const struct call *call) {
  if (!worker_has_snapshot()) return gate_pass(call);
  size_t old_bytes = call->arg[1], new_bytes = call->arg[2];
  int flags = (int)call->arg[3];
  struct range old = pages_at(call->arg[0], (long)old_bytes), wanted = {0, 0};
  if (flags & MREMAP_FIXED) wanted = pages_at(call->arg[4], (long)new_bytes);
  // A copy of part of a file could not grow into the rest.
  for (const struct region *region = NULL; (region = regions_next(region, old));)
    if (region->kind == REGION_FILE && !mappings_own_any(old)) return bail();
  if (old_bytes == 0 || !begin_change(old) || !begin_change(wanted) ||
      !mappings_take_over(old, TAKE_CONTENTS) || !mappings_take_over(wanted, TAKE_PLACE))
    return bail();
  long address = gate_pass(call);
  if (syscall_failed(address))
    return fail(address, new_bytes - min_size(old_bytes, new_bytes), touches_snapshot(wanted));
  if (!(flags & MREMAP_DONTUNMAP)) mappings_note_unmapped(old);
  mappings_note_mapped(pages_at(address, (long)new_bytes));
  return address;
}

long memory_mprotect(const struct call *call) {
  int protection = (int)call->arg[2];
  if (protection & (PROT_GROWSDOWN | PROT_GROWSUP)) return bail();
  if (!worker_has_snapshot()) return gate_pass(call);
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (!begin_change(range) || !mappings_prepare_protection(range, protection)) return bail();
  long result = gate_pass(call);
  return result < 0 ? fail(result, range_bytes(range), false) : result;
}

static bool is_only_a_hint(int advice) {
  switch (advice) {
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
    case MADV_DONTDUMP:
    case MADV_DODUMP:
    case MADV_COLD:
    case MADV_POPULATE_READ:
    case MADV_POPULATE_WRITE: return true;
    default: return false;
  }
}

// Discarding snapshot memory for real would drop it from under the barrier.
static long discard(const struct call *call, struct range range) {
  if (!touches_snapshot(range)) return gate_pass(call);
  bool has_holes = raw_syscall(SYS_msync, range.start, range_bytes(range), MS_ASYNC) < 0;
  if (has_holes || !mappings_zero_fill(range)) return bail();
  for (struct range rest = range; !range_is_empty(rest);) {
    struct range other = mappings_first_not_owned(rest);
    size_t own_bytes = min_size(other.start, rest.end) - rest.start;
    if (own_bytes && raw_syscall(SYS_madvise, rest.start, own_bytes, call->arg[2]) < 0)
      return bail();
    rest.start = range_is_empty(other) ? rest.end : other.end;
  }
  return 0;
}

long memory_madvise(const struct call *call) {
  int advice = (int)call->arg[2];
  bool discards = advice == MADV_DONTNEED || advice == MADV_FREE;
  if (!worker_has_snapshot())
    return is_only_a_hint(advice) || advice == MADV_DONTNEED ? gate_pass(call) : CALL_NEEDS_RUN;
  if (is_only_a_hint(advice)) return memory_inspect(call);
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (!begin_change(range)) return bail();
  if (discards) return discard(call, range);
  return range_is_empty(mappings_first_not_owned(range)) ? gate_pass(call) : bail();
}

long memory_inspect(const struct call *call) {
  return is_as_in_fork(pages_at(call->arg[0], call->arg[1])) ? gate_pass(call) : bail();
}
