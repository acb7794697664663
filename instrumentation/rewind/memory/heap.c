#include "rewind/memory/heap.h"

#include "base/syscall.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/shadow.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/worker.h"

// Spare pages are cleared whenever they come into use, so not many are worth keeping.
#define MOST_SPARE_BYTES (1UL << 20)

static uintptr_t snapshot_break, target_break;
static uintptr_t lowest_top;  // The run may shrink the heap to here.
static uintptr_t real_top;
static bool is_changed;

static uintptr_t top_of(uintptr_t program_break) { return round_up(program_break, PAGE_BYTES); }

void heap_checkpoint(void) {
  snapshot_break = target_break = raw_syscall(SYS_brk, 0);
  lowest_top = real_top = top_of(snapshot_break);
  const struct region *last = regions_next(NULL, (struct range){real_top - 1, real_top});
  if (last && last->kind == REGION_HEAP && last->protection == (PROT_READ | PROT_WRITE))
    lowest_top = last->range.start + PAGE_BYTES;
}

struct range heap_spare(void) {
  return (struct range){top_of(target_break), real_top};
}

void heap_note_change(struct range range) {
  is_changed |= range_overlaps(range, (struct range){top_of(snapshot_break), real_top});
}

static bool protect(struct range range, int protection) {
  return range_is_empty(range) ||
         raw_syscall(SYS_mprotect, range.start, range_bytes(range), protection) == 0;
}

static bool set_real_top(uintptr_t top) {
  if (top != real_top && raw_syscall(SYS_brk, top) != (long)top) return false;
  real_top = top;
  return true;
}

static bool shrink_to(uintptr_t top) {
  uintptr_t kept_top = top_of(snapshot_break) + MOST_SPARE_BYTES;
  return set_real_top(min_size(real_top, max_size(top, kept_top))) &&
         protect((struct range){top, min_size(top_of(target_break), real_top)}, PROT_NONE);
}

static long grow(uintptr_t wanted) {
  struct range added = {top_of(target_break), top_of(wanted)};
  struct range reused = range_common(added, heap_spare());
  if (!set_real_top(max_size(real_top, added.end)))
    return limits_are_to_blame(range_bytes(added)) ? limits_bail() : (long)target_break;
  if (!protect(reused, PROT_READ | PROT_WRITE)) return gate_bail("unmaps part of its heap");
  if (!range_is_empty(reused)) bytes_fill((void *)reused.start, 0, range_bytes(reused));
  shadow_note_mapping(added);
  return (long)(target_break = wanted);
}

static long shrink(uintptr_t wanted) {
  if (top_of(wanted) < lowest_top) return gate_bail("gives back all of its start-up heap");
  struct range lost = {top_of(wanted), top_of(snapshot_break)};
  if (!mappings_note_protection(lost) || !shrink_to(lost.start))
    return gate_bail("unmaps part of its heap");
  return (long)(target_break = wanted);
}

long heap_brk(const struct call *call) {
  uintptr_t wanted = call->arg[0];
  if (!worker_has_snapshot()) return gate_pass(call);
  if (wanted == 0 || wanted > 1UL << 47) return (long)target_break;
  return wanted >= target_break ? grow(wanted) : shrink(wanted);
}

bool heap_rewind(void) {
  if (target_break == snapshot_break && !is_changed) return true;
  uintptr_t top = top_of(snapshot_break);
  bool is_whole = is_changed ? set_real_top(top) : shrink_to(top);
  target_break = snapshot_break;
  is_changed = false;
  return is_whole;
}

void heap_release(void) { raw_syscall(SYS_brk, target_break); }
