#include "rewind/run/observe.h"

#include "base/bytes.h"
#include "base/text.h"
#include "rewind/os/modules.h"
#include "rewind/run/run.h"
#include "rewind/run/scene_copy.h"
#include "rewind/run/stopwatch.h"

void observe_call(long number, enum control_call_class class) {
  static uint32_t startup_calls;
  if (run_has_snapshot()) {
    stopwatch_end_call();
    run.seen->calls[min_size(number, CONTROL_SYSCALLS - 1)][class]++;
  } else {
    run.seen->calls_before_snapshot = ++startup_calls;
  }
}

// Reasons can name a path, so there is no end to them. The last slot takes all that do not fit.
void observe_bail(long number) {
  struct control_observations *seen = run.seen;
  struct control_bail bail = {.count = 1, .syscall = (int32_t)number, .code = run.reason};
  size_t count = min_size(seen->bail_count, CONTROL_BAILS);
  text_format(bail.reason, sizeof bail.reason, "%s", run.phrase);
  for (size_t i = 0; i < count; i++) {
    struct control_bail *known = &seen->bails[i];
    if (i == CONTROL_BAILS - 1 ||
        (known->syscall == bail.syscall && string_equal(known->reason, bail.reason))) {
      known->count++;
      return;
    }
  }
  if (count == CONTROL_BAILS - 1) bail = (struct control_bail){1, -1, WHY_CALL, "other reasons"};
  seen->bails[count] = bail;
  seen->bail_scenes[count].serial = 0;
  seen->bail_count = count + 1;
  // Outside of a call, target_frame need not be where the target is.
  if (bail.syscall >= 0) scene_copy(&seen->bail_scenes[count], number);
}

void observe_snapshot(enum control_snapshot_cause cause, long number) {
  struct control_observations *seen = run.seen;
  // A worker that gives start-up up follows one that has failed after noting its cause.
  bool is_news = seen->snapshot_cause == SNAPSHOT_NONE ||
                 (seen->snapshot_cause == SNAPSHOT_FORK) != (cause == SNAPSHOT_FORK);
  if (!is_news) return;
  seen->snapshot_scene.serial = 0;
  seen->snapshot_cause = cause;
  if (cause != SNAPSHOT_FORK) scene_copy(&seen->snapshot_scene, number);
}

static struct control_changed_page *record_for(uintptr_t address) {
  struct control_observations *seen = run.seen;
  size_t count = min_size(seen->changed_page_count, CONTROL_CHANGED_PAGES);
  for (size_t i = 0; i < count; i++)
    if (seen->changed_pages[i].address == address) return &seen->changed_pages[i];
  if (count == CONTROL_CHANGED_PAGES) return NULL;
  seen->changed_pages[count] = (struct control_changed_page){.address = address};
  seen->changed_page_count = count + 1;
  return &seen->changed_pages[count];
}

static uint8_t nonzero_bytes(uint64_t word) {
  uint8_t bits = 0;
  for (int i = 0; i < 8; i++) bits |= ((word >> (8 * i) & 0xff) != 0) << i;
  return bits;
}

void observe_page(uintptr_t address, const uint8_t *before) {
  if (range_is_empty(modules_range_at(address))) return;
  const uint64_t *old_words = (const uint64_t *)before, *new_words = (const uint64_t *)address;
  struct control_changed_page *record = NULL;
  for (size_t i = 0; i < PAGE_BYTES / sizeof *new_words; i++) {
    if (old_words[i] == new_words[i]) continue;
    if (!record) record = record_for(address);
    if (!record) return;
    record->changed[i] |= nonzero_bytes(old_words[i] ^ new_words[i]);
  }
}
