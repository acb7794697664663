#include "rewind/memory/heap.h"

#include <fcntl.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/pagemap.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/shadow.h"
#include "rewind/os/os.h"
#include "rewind/run/run.h"

// Spare pages are cleared whenever they come into use, so not many are worth keeping.
#define MOST_SPARE_BYTES (1UL << 20)

static uintptr_t snapshot_break, target_break;
static uintptr_t lowest_break;  // The run may shrink the heap to here.
static uintptr_t real_top;
// Spare pages above both of these have never been touched, and need no clearing.
static uintptr_t resident_top;  // As of the last rewind.
static uintptr_t reached_top;   // By this run.
static bool is_changed;

static uintptr_t top_of(uintptr_t program_break) { return round_up(program_break, PAGE_BYTES); }

// Field 47 of the status line. Field 2 is the program's name, which ends at the last parenthesis.
static uintptr_t first_break(void) {
  char line[1024] = "";
  long fd = raw_syscall(SYS_open, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
  const char *at = line + os_read((int)fd, line, sizeof line - 1);
  raw_syscall(SYS_close, fd);
  while (at > line && *at != ')') at--;
  for (int field = 2; field < 47 && *at;) field += *at++ == ' ';
  return *at ? text_parse(&at, 10) : snapshot_break;
}

void heap_checkpoint(void) {
  snapshot_break = target_break = raw_syscall(SYS_brk, 0);
  real_top = resident_top = reached_top = top_of(snapshot_break);
  // Pages that come back are cleared in place, which only state may be.
  uintptr_t first = first_break();
  for (lowest_break = real_top; lowest_break > first;) {
    const struct region *below = regions_next(NULL, (struct range){lowest_break - 1, lowest_break});
    if (!below || below->protection != (PROT_READ | PROT_WRITE) || !region_is_zero_filled(below))
      break;
    lowest_break = below->range.start;
  }
  lowest_break = min_size(max_size(lowest_break, first), snapshot_break);
}

struct range heap_spare(void) {
  return (struct range){top_of(target_break), real_top};
}

void heap_note_change(struct range range) {
  is_changed |= range_overlaps(range, (struct range){top_of(snapshot_break), real_top});
}

static bool set_real_top(uintptr_t top) {
  if (top != real_top && raw_syscall(SYS_brk, top) != (long)top) return false;
  real_top = top;
  return true;
}

bool heap_clear_spare_from(struct range range) {
  if (!range_overlaps(range, heap_spare())) return true;
  return set_real_top(top_of(max_size(target_break, snapshot_break))) &&
         !range_overlaps(range, heap_spare());
}

static bool shrink_to(uintptr_t top) {
  uintptr_t kept_top = top_of(snapshot_break) + MOST_SPARE_BYTES;
  return set_real_top(min_size(real_top, max_size(top, kept_top))) &&
         range_protect((struct range){top, min_size(top_of(target_break), real_top)}, PROT_NONE);
}

static long grow(uintptr_t wanted) {
  struct range added = {top_of(target_break), top_of(wanted)};
  struct range reused = range_common(added, heap_spare());
  if (!set_real_top(max_size(real_top, added.end)))
    return limits_are_to_blame(range_bytes(added)) ? limits_bail() : (long)target_break;
  if (!range_protect(reused, PROT_READ | PROT_WRITE))
    return run_bail(WHY_MAPPING, "unmaps part of its heap");
  struct range stale = range_common(reused, (struct range){0, max_size(resident_top, reached_top)});
  if (!range_is_empty(stale)) bytes_fill((void *)stale.start, 0, range_bytes(stale));
  reached_top = max_size(reached_top, added.end);
  shadow_note_mapping(added);
  return (long)(target_break = wanted);
}

static long shrink(uintptr_t wanted) {
  if (wanted < lowest_break)
    return run_bail(WHY_MAPPING, "gives back heap that cannot be restored");
  struct range lost = {top_of(wanted), top_of(snapshot_break)};
  if (!mappings_note_protection(lost) || !shrink_to(lost.start))
    return run_bail(WHY_MAPPING, "unmaps part of its heap");
  return (long)(target_break = wanted);
}

long heap_brk(const struct call *call) {
  uintptr_t wanted = call->arg[0];
  if (!run_has_snapshot()) return call_pass(call);
  if (wanted == 0 || wanted > 1UL << 47) return (long)target_break;
  return wanted >= target_break ? grow(wanted) : shrink(wanted);
}

bool heap_rewind(void) {
  uintptr_t top = reached_top = top_of(snapshot_break);
  if (target_break == snapshot_break && !is_changed) return true;
  bool is_whole = is_changed ? set_real_top(top) : shrink_to(top);
  target_break = snapshot_break;
  is_changed = false;
  return is_whole;
}

static bool note_resident(uintptr_t page) {
  resident_top = page + PAGE_BYTES;
  return true;
}

bool heap_follow_faults(void) {
  return pagemap_visit((struct range){resident_top, real_top}, PAGES_POPULATED, note_resident);
}
