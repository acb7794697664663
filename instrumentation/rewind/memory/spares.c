#include "rewind/memory/spares.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/memory/forecast.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/pagemap.h"
#include "rewind/memory/regions.h"
#include "rewind/run/run.h"

// For one run. What it unmaps of this is not given back to the system before its end.
#define MOST_LENT_BYTES (512UL << 20)
enum { MOST_LOANS = 128, MOST_RESIDENT_PAGES = 8192 };
// Looking at a page that is still zero costs about this fraction of faulting it in anew.
enum { LOOKS_PER_FAULT = 16, FREE_LOOKS = 1024 };

// The process's.
static struct ranges idle;      // Inaccessible, and unmapped for all the run knows.
static struct ranges resident;  // Pages that may hold an earlier run's bytes.
static size_t wasted_looks;
static bool is_allowed;

// The run's.
static struct ranges lent;
static struct ranges hidden;   // Lent and inaccessible, and zero for all the run knows.
static struct ranges opened;   // Has been writable, so `resident` may be out of date there.
static struct ranges guarded;  // Lent, with guard regions of the run's.
static struct {
  size_t loans, lent_bytes;
  bool has_reused, is_stopped;
} this_run;

void spares_checkpoint(void) {
  is_allowed = !limits_bound_memory();
  this_run.is_stopped = false;
}

static struct ranges *const sets[] = {&idle, &resident, &lent, &hidden, &opened, &guarded};

static bool have_room(void) {
  for (size_t i = 0; i < COUNT_OF(sets); i++)
    if (!ranges_have_room(sets[i], 4)) return false;
  return true;
}

static void call_on_each(const struct ranges *set, struct range range, long number, long argument) {
  FOR_EACH_PART(part, set, range) raw_syscall(number, part.start, range_bytes(part), argument);
}

void spares_release(struct range range) {
  if (!idle.count && !lent.count) return;
  if (!have_room()) range = ALL_ADDRESSES;
  call_on_each(&idle, range, SYS_munmap, 0);
  call_on_each(&hidden, range, SYS_madvise, MADV_DONTNEED);
  for (size_t i = 0; i < COUNT_OF(sets); i++) ranges_remove(sets[i], range);
}

void spares_release_idle(void) {
  while (idle.count) spares_release(idle.items[0]);
}

void spares_stop(void) {
  spares_release(ALL_ADDRESSES);
  this_run.is_stopped = true;
}

bool spares_forbid(void) {
  spares_stop();
  is_allowed = false;
  return this_run.has_reused;
}

bool spares_are_lent(struct range range) { return ranges_cover(&lent, range); }

bool spares_lie_idle_at(uintptr_t address) {
  return ranges_overlap(&idle, (struct range){address, address + 1});
}

// Without vector registers, which the gate does not save.
static void clear_page(uintptr_t page) {
  const uint64_t *word = (const uint64_t *)page, *end = word + PAGE_BYTES / sizeof *word;
  while (word < end && !(word[0] | word[1] | word[2] | word[3])) word += 4;
  wasted_looks += word == end;
  if (word < end) bytes_fill((void *)word, 0, (end - word) * sizeof *word);
}

static void clear(struct range range) {
  if (ranges_overlap(&opened, range)) {
    raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_DONTNEED);
    return;
  }
  FOR_EACH_PART(part, &resident, range) {
    for (uintptr_t page = part.start; page < part.end; page += PAGE_BYTES) clear_page(page);
  }
}

bool spares_protect(struct range range, int protection) {
  if (!spares_are_lent(range) || !have_room()) return false;
  if (protection == PROT_NONE || !ranges_overlap(&hidden, range))
    return range_protect(range, protection);
  if (protection != (PROT_READ | PROT_WRITE) || !range_protect(range, protection)) return false;
  FOR_EACH_PART(part, &hidden, range) clear(part);
  ranges_remove(&hidden, range);
  ranges_add(&opened, range);
  return true;
}

bool spares_guard(struct range range) {
  if (!spares_are_lent(range) || !have_room() || ranges_overlap(&hidden, range) ||
      raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_GUARD_INSTALL) < 0)
    return false;
  ranges_add(&guarded, range);
  return true;
}

bool spares_replace_by_reservation(struct range range) {
  if (!spares_are_lent(range) || !have_room()) return false;
  if (!ranges_cover(&hidden, range) && !range_protect(range, PROT_NONE)) return false;
  call_on_each(&guarded, range, SYS_madvise, MADV_GUARD_REMOVE);
  ranges_remove(&guarded, range);
  ranges_add(&hidden, range);
  return true;
}

bool spares_unmap(struct range range) {
  if (!spares_replace_by_reservation(range)) return false;
  ranges_remove(&hidden, range);
  ranges_remove(&lent, range);
  ranges_add(&idle, range);
  return true;
}

// Snapshot memory that the run has unmapped must get its place back.
static bool may_lend(struct range range, int protection, int flags) {
  return (flags & ~(MAP_NORESERVE | MAP_STACK)) == (MAP_PRIVATE | MAP_ANONYMOUS) &&
         (protection == PROT_NONE || protection == (PROT_READ | PROT_WRITE)) &&
         this_run.loans < MOST_LOANS &&
         this_run.lent_bytes + range_bytes(range) <= MOST_LENT_BYTES && have_room() &&
         !regions_next(NULL, range);
}

static void lend(struct range range) {
  this_run.loans++;
  this_run.lent_bytes += range_bytes(range);
  ranges_add(&lent, range);
}

static bool reuse(struct range range, int protection) {
  if (!ranges_cover(&idle, range)) return false;
  if (protection != PROT_NONE && !range_protect(range, protection)) return false;
  this_run.has_reused = true;
  ranges_remove(&idle, range);
  lend(range);
  if (protection == PROT_NONE) {
    ranges_add(&hidden, range);
  } else {
    clear(range);
    ranges_add(&opened, range);
  }
  return true;
}

// A mapping that is not kept goes to its known place too, so that the idle ones may stay.
static bool map_at(struct range range, struct call call) {
  int protection = (int)call.arg[2];
  bool is_loan = may_lend(range, protection, (int)call.arg[3]);
  if (is_loan && reuse(range, protection)) return true;
  spares_release(range);
  call.arg[0] = (long)range.start;
  call.arg[3] |= MAP_FIXED_NOREPLACE;
  if (syscall_failed(call_pass(&call))) return false;
  if (is_loan) lend(range);
  if (is_loan) ranges_add(protection == PROT_NONE ? &hidden : &opened, range);
  return true;
}

// Only a mapping that has been seen before is kept, so sizes that follow the input cost nothing.
long spares_map(const struct call *call) {
  if (!is_allowed || this_run.is_stopped) return call_pass(call);
  uintptr_t known = forecast_address(call);
  if (known && map_at((struct range){known, known + round_up(call->arg[1], PAGE_BYTES)}, *call))
    return (long)known;
  spares_release_idle();
  long address = call_pass(call);
  if (!syscall_failed(address)) forecast_learn(call, address);
  return address;
}

static size_t resident_pages(void) {
  size_t bytes = 0;
  FOR_EACH_PART(part, &resident, ALL_ADDRESSES) bytes += range_bytes(part);
  return bytes / PAGE_BYTES;
}

void spares_rewind(void) {
  if (wasted_looks > FREE_LOOKS && wasted_looks > LOOKS_PER_FAULT * resident_pages()) {
    spares_release(ALL_ADDRESSES);
    wasted_looks = 0;
  }
  while (lent.count) {
    struct range range = lent.items[0];
    if (mappings_have_room() && spares_unmap(range)) {
      mappings_note_unmapped(range);
    } else {
      spares_release(range);
    }
  }
  this_run = (__typeof__(this_run)){0};
}

static bool note_resident(uintptr_t page) {
  if (!ranges_have_room(&resident, 1)) return false;
  ranges_add(&resident, (struct range){page, page + PAGE_BYTES});
  return true;
}

void spares_end_run(bool had_faults) {
  bool is_known = true;
  for (size_t i = 0; had_faults && is_known && i < opened.count; i++)
    is_known = pagemap_visit(opened.items[i], PAGES_POPULATED, note_resident);
  if (had_faults && (!is_known || resident_pages() > MOST_RESIDENT_PAGES))
    spares_release(ALL_ADDRESSES);
  opened.count = 0;
}
