#include "rewind/calls/memory.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/calls/kernel_files.h"
#include "rewind/calls/process.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/seals.h"
#include "rewind/memory/spares.h"
#include "rewind/os/maps.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "rezzan_abi.h"
#include "vfs/vfs.h"

#define ADDRESS_LIMIT (1UL << 47)
// Writable snapshot memory is scanned after every run that faults; a run's own memory never is.
#define MOST_STARTUP_BYTES (1UL << 30)

// Shared memory that has no file, from before the snapshot. A run never forks, so it is mapped as
// private and is rewound with the rest. Only discarding it would tell.
static struct ranges disguised;
static bool has_advice_for_forks;
// The run's hints for snapshot memory. The kernel would split the mapping, and never join it again.
static struct range withheld_hints;

// Empty if the kernel is sure to reject it or to do nothing.
static struct range pages_at(long address, long bytes) {
  uintptr_t start = address, size = bytes;
  if (start % PAGE_BYTES || start >= ADDRESS_LIMIT || size > ADDRESS_LIMIT - start)
    return (struct range){0, 0};
  return (struct range){start, start + round_up(size, PAGE_BYTES)};
}

// Whether the call finds in `range` what it would find in a plain fork.
static bool is_as_in_fork(struct range range) {
  spares_release(range);
  return !range_overlaps(range, ZONE) && heap_clear_spare_from(range);
}

static bool begin_change(struct range range) {
  if (!is_as_in_fork(range) || !mappings_have_room()) return false;
  if (regions_stack_may_reach(range) && !range_is_empty(mappings_first_not_owned(range)))
    regions_follow_stack();
  heap_note_change(range);
  return true;
}

static long bail(void) {
  return run_bail(WHY_MAPPING, "changes its mappings in a way that cannot be undone");
}

static bool is_rezzans_own(const struct call *call) {
  return call->arg[3] == REZZAN_OWN_CALL(call->arg[0]);
}

static bool touches_snapshot(struct range range) { return regions_next(NULL, range) != NULL; }

// A failed call has to leave everything as it was, which is no longer so after a takeover.
static long fail(long error, size_t wanted_bytes, bool has_taken_over) {
  if (error == -ENOMEM && limits_are_to_blame(wanted_bytes)) return limits_bail();
  return has_taken_over ? bail() : error;
}

static bool suits_startup(size_t bytes, int protection) {
  return run.phase == PHASE_SET_UP || bytes < MOST_STARTUP_BYTES || !(protection & PROT_WRITE);
}

static long descriptor_to_map(int fd, int protection, int flags) {
  if (flags & MAP_ANONYMOUS) return 0;
  if (!run.uses_vfs) return kernel_files_to_map(fd, flags);
  long real = vfs_descriptor_to_map(fd, protection, flags);
  return real == CALL_BAIL ? run_bail(vfs_bail_code(), "%s", vfs_bail_reason()) : real;
}

static long map_before_snapshot(struct call *call) {
  bool is_disguised = (call->arg[3] & MAP_ANONYMOUS) && (call->arg[3] & MAP_TYPE) == MAP_SHARED;
  if (!ranges_have_room(&disguised, 2)) return bail();
  if (is_disguised) call->arg[3] ^= MAP_SHARED | MAP_PRIVATE;
  long address = call_pass(call);
  if (!syscall_failed(address))
    (is_disguised ? ranges_add : ranges_remove)(&disguised, pages_at(address, call->arg[1]));
  return address;
}

static long map_in_run(const struct call *call) {
  if (!call->arg[0] && !(call->arg[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)))
    return spares_map(call);
  if (!(call->arg[3] & MAP_FIXED)) spares_release_idle();
  return call_pass(call);
}

// This is how allocators give up pages and keep their addresses.
static bool is_reservation(const struct call *call) {
  return (int)call->arg[2] == PROT_NONE && !call->arg[5] &&
         ((int)call->arg[3] & ~MAP_NORESERVE) == (MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS);
}

long memory_mmap(const struct call *call) {
  int protection = (int)call->arg[2], flags = (int)call->arg[3];
  bool is_fixed = flags & MAP_FIXED;
  if (flags & (MAP_HUGETLB | MAP_GROWSDOWN)) return bail();
  if (!run_has_snapshot() && !suits_startup(call->arg[1], protection)) return CALL_NEEDS_INPUT;
  struct call real = *call;
  real.arg[4] = descriptor_to_map((int)call->arg[4], protection, flags);
  // The kernel looks at the length before it asks whether the file can be mapped.
  if (!call->arg[1] && (real.arg[4] == -ENODEV || real.arg[4] == -EACCES)) return -EINVAL;
  if (real.arg[4] < 0) return real.arg[4];
  if (!run_has_snapshot()) return map_before_snapshot(&real);

  struct range wanted = call->arg[0] ? pages_at(call->arg[0], call->arg[1]) : (struct range){0, 0};
  bool replaces = is_fixed && !(flags & MAP_FIXED_NOREPLACE);
  if (is_reservation(call) && spares_replace_by_reservation(wanted)) return call->arg[0];
  if (!is_as_in_fork(wanted) || !mappings_have_room()) return bail();
  if (replaces && !(begin_change(wanted) && mappings_take_over(wanted, TAKE_PLACE))) return bail();
  long address = map_in_run(&real);
  if (syscall_failed(address))
    return fail(address, call->arg[1], replaces && touches_snapshot(wanted));
  mappings_note_mapped(pages_at(address, call->arg[1]));
  return address;
}

long memory_munmap(const struct call *call) {
  if (!run_has_snapshot()) return call_pass(call);
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (!mappings_have_room()) return bail();
  if (!spares_unmap(range)) {
    if (!begin_change(range) || !mappings_take_over(range, TAKE_PLACE)) return bail();
    long result = call_pass(call);
    if (result < 0) return fail(result, 0, touches_snapshot(range));
  }
  mappings_note_unmapped(range);
  return 0;
}

long memory_mremap(const struct call *call) {
  size_t old_bytes = call->arg[1], new_bytes = call->arg[2];
  int flags = (int)call->arg[3];
  struct range old = pages_at(call->arg[0], (long)old_bytes), wanted = {0, 0};
  if (!old_bytes || ranges_overlap(&disguised, old) || range_overlaps(old, withheld_hints))
    return bail();
  if (!run_has_snapshot()) return call_pass(call);
  if (flags & MREMAP_FIXED) wanted = pages_at(call->arg[4], (long)new_bytes);
  if (!begin_change(old) || !begin_change(wanted) || !mappings_take_over(old, TAKE_CONTENTS) ||
      !mappings_take_over(wanted, TAKE_PLACE))
    return bail();
  spares_release_idle();
  long address = call_pass(call);
  // The kernel moves only one of its mappings at a time.
  if (address == -EFAULT && spares_forbid()) return bail();
  if (syscall_failed(address))
    return fail(address, new_bytes - min_size(old_bytes, new_bytes), touches_snapshot(wanted));
  if (!(flags & MREMAP_DONTUNMAP)) mappings_note_unmapped(old);
  mappings_note_mapped(pages_at(address, (long)new_bytes));
  return address;
}

long memory_mprotect(const struct call *call) {
  int protection = (int)call->arg[2];
  if (protection & (PROT_GROWSDOWN | PROT_GROWSUP)) return bail();
  if (!run_has_snapshot())
    return suits_startup(call->arg[1], protection) ? call_pass(call) : CALL_NEEDS_INPUT;
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (spares_protect(range, protection)) return 0;
  if (!begin_change(range) || !mappings_prepare_protection(range, protection)) return bail();
  long result = call_pass(call);
  return result < 0 ? fail(result, range_bytes(range), false) : result;
}

static bool is_about_residence(int advice) {
  return advice == MADV_WILLNEED || advice == MADV_COLD || advice == MADV_POPULATE_READ ||
         advice == MADV_POPULATE_WRITE;
}

static bool is_lasting_hint(int advice) {
  switch (advice) {
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
    case MADV_DONTDUMP:
    case MADV_DODUMP: return true;
    default: return false;
  }
}

static bool is_all_mapped(struct range range) {
  return raw_syscall(SYS_msync, range.start, range_bytes(range), MS_ASYNC) == 0;
}

// MADV_FREE lets the kernel keep the pages, and it does unless memory is short.
static bool may_keep(struct range range) {
  for (const struct region *region = NULL; (region = regions_next(region, range));)
    if (!region_is_zero_filled(region)) return false;
  return touches_snapshot(range) && is_all_mapped(range) && !process_has_locks();
}

// Discarding snapshot memory for real would drop it from under the barrier.
static long discard(const struct call *call, struct range range) {
  if (!touches_snapshot(range)) return call_pass(call);
  return is_all_mapped(range) && !process_has_locks() && mappings_discard(range) ? 0 : bail();
}

static bool is_plain_snapshot(struct range range) {
  const struct region *region = regions_next(NULL, range);
  return region && region->kind == REGION_ANONYMOUS && region_is_state(region) &&
         range_bytes(range_common(region->range, range)) == range_bytes(range) &&
         mappings_are_untouched(range);
}

static long withhold_hint(struct range range) {
  if (!is_as_in_fork(range) || !is_all_mapped(range)) return bail();
  if (range_is_empty(withheld_hints)) withheld_hints = range;
  withheld_hints.start = min_size(withheld_hints.start, range.start);
  withheld_hints.end = max_size(withheld_hints.end, range.end);
  return 0;
}

void memory_rewind_hints(void) { withheld_hints = (struct range){0, 0}; }

// The kernel could take freed pages at any time, also from under the barrier.
static long advise_before_snapshot(struct call call) {
  if ((int)call.arg[2] == MADV_GUARD_INSTALL) seals_note_foreign_guard();
  long result = call_pass(&call);
  if (result == 0 && (int)call.arg[2] == MADV_FREE)
    raw_syscall(SYS_madvise, call.arg[0], call.arg[1], MADV_DONTNEED);
  return result;
}

// As calls of the target's own, so that a rewind undoes them.
static void follow_advice_for_forks(const struct mapping *mapping, void *has_bailed) {
  long start = (long)mapping->range.start, bytes = (long)range_bytes(mapping->range), result = 0;
  if (*(bool *)has_bailed) return;
  if (mapping->is_dropped_by_fork)
    result = memory_munmap(&(struct call){SYS_munmap, {start, bytes}});
  else if (mapping->is_wiped_by_fork)
    result = memory_madvise(&(struct call){SYS_madvise, {start, bytes, MADV_DONTNEED}});
  *(bool *)has_bailed = result == CALL_BAIL;
}

long memory_pass_fork(void) {
  bool has_bailed = false;
  raw_syscall(SYS_munlockall);
  if (has_advice_for_forks) maps_visit_in_detail(follow_advice_for_forks, &has_bailed);
  return has_bailed ? CALL_BAIL : 0;
}

// ReZZan is told where its seal begins. It only breaks those that it has been given.
static long seal(const struct call *call, struct range range) {
  if ((int)call->arg[2] == MADV_GUARD_REMOVE) return call_pass(call);
  bool may_seal = run_has_snapshot() && is_plain_snapshot(range) && !process_has_locks();
  return (long)(may_seal ? seals_cover_end(range) : range.end);
}

long memory_madvise(const struct call *call) {
  int advice = (int)call->arg[2];
  struct range range = pages_at(call->arg[0], call->arg[1]);
  if (is_rezzans_own(call) && advice >= MADV_GUARD_INSTALL) return seal(call, range);
  bool is_harmless = is_lasting_hint(advice) || is_about_residence(advice);
  if (!is_harmless && ranges_overlap(&disguised, range)) return bail();
  has_advice_for_forks |= advice == MADV_WIPEONFORK || advice == MADV_DONTFORK;
  if (!run_has_snapshot()) return advise_before_snapshot(*call);
  if (advice == MADV_DONTNEED && spares_are_lent(range)) return call_pass(call);
  if (advice == MADV_GUARD_INSTALL && spares_guard(range)) return 0;
  if (is_lasting_hint(advice) && touches_snapshot(range)) return withhold_hint(range);
  if (is_harmless) return memory_inspect(call);
  if (!begin_change(range)) return bail();
  if (advice == MADV_DONTNEED) return discard(call, range);
  if (advice == MADV_FREE && may_keep(range)) return 0;
  return mappings_take_over(range, TAKE_CONTENTS) ? call_pass(call) : bail();
}

long memory_inspect(const struct call *call) {
  return !run_has_snapshot() || is_as_in_fork(pages_at(call->arg[0], call->arg[1]))
             ? call_pass(call)
             : bail();
}

// ReZZan only checks more where more is resident.
long memory_mincore(const struct call *call) {
  if (is_rezzans_own(call)) return call_pass(call);
  if (run_has_snapshot() && spares_forbid())
    return run_bail(WHY_MAPPING, "asks which of its pages are resident");
  return memory_inspect(call);
}

long memory_pass_on_any_address(const struct call *call) {
  spares_stop();
  return call_pass(call);
}
