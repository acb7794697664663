// Containers that tell which part of their storage is in use, as std::vector does.

#include "base/bytes.h"
#include "rezzan/interpose.h"
#include "rezzan/poison.h"
#include "rezzan/report.h"
#include "rezzan_abi.h"

// Verification looks at so many bytes on each side of a border.
enum { VERIFIED_BYTES = 32 };

static bool is_within(struct range storage, uintptr_t first, uintptr_t second) {
  return storage.begin <= first && first <= second && second <= storage.end;
}

// What follows `end` in its word is unused as well, so that word can be covered.
static void cover_unused(struct range storage, uintptr_t begin, uintptr_t end) {
  if (begin < end)
    poison_cover((struct range){begin, min_size(round_up(end, REZZAN_WORD), storage.end)},
                 POISON_CONTAINER);
}

static void annotate(struct range storage, struct range old, struct range used) {
  if (!options.detect_container_overflow) return;
  if (!is_within(storage, old.begin, old.end) || !is_within(storage, used.begin, used.end)) {
    report_bad_annotation(storage.begin, storage.end, old.end, used.end);
    return;
  }
  // The word in which the used part starts is allowed from its start.
  uintptr_t old_first = max_size(round_down(old.begin, REZZAN_WORD), storage.begin);
  if (used.begin == used.end) {
    cover_unused(storage, old_first, old.end);
    return;
  }
  cover_unused(storage, old_first, min_size(old.end, round_down(used.begin, REZZAN_WORD)));
  cover_unused(storage, max_size(old_first, used.end), old.end);
  poison_lift((struct range){used.begin, min_size(old.begin, used.end)});
  poison_lift((struct range){max_size(old.end, used.begin), used.end});
}

#define RANGE(begin, end) ((struct range){(uintptr_t)(begin), (uintptr_t)(end)})

INTERFACE(void __sanitizer_annotate_contiguous_container(const void *begin, const void *end,
                                                         const void *old_middle,
                                                         const void *middle)) {
  annotate(RANGE(begin, end), RANGE(begin, old_middle), RANGE(begin, middle));
}

// For the std::deque of later releases of libc++.
INTERFACE(void __sanitizer_annotate_double_ended_contiguous_container(
    const void *begin, const void *end, const void *old_first, const void *old_last,
    const void *first, const void *last)) {
  annotate(RANGE(begin, end), RANGE(old_first, old_last), RANGE(first, last));
}

// The first address of the range that is not as `is_poisoned` says, looking only near its ends.
static const void *find_exception(struct range range, bool is_poisoned) {
  for (uintptr_t at = range.begin; at < range.end; at++) {
    if (at - range.begin == VERIFIED_BYTES) at = max_size(at, range.end - VERIFIED_BYTES);
    poison_catch_up((struct range){at, at + 1});
    if ((access_room((const void *)at, 1) == 0) != is_poisoned) return (const void *)at;
  }
  return NULL;
}

static const void *find_bad_address(struct range storage, struct range used) {
  if (!options.detect_container_overflow) return NULL;
  // A last word that the storage shares with something else cannot be covered.
  bool is_shared = storage.end % REZZAN_WORD && access_room((const void *)storage.end, 1);
  uintptr_t end = is_shared ? round_down(storage.end, REZZAN_WORD) : storage.end;
  return find_exception(RANGE(storage.begin, round_down(used.begin, REZZAN_WORD)), true)
             ?: find_exception(used, false) ?: find_exception(RANGE(used.end, end), true);
}

INTERFACE(const void *__sanitizer_contiguous_container_find_bad_address(const void *begin,
                                                                        const void *middle,
                                                                        const void *end)) {
  return find_bad_address(RANGE(begin, end), RANGE(begin, middle));
}

INTERFACE(int __sanitizer_verify_contiguous_container(const void *begin, const void *middle,
                                                      const void *end)) {
  return !find_bad_address(RANGE(begin, end), RANGE(begin, middle));
}

INTERFACE(const void *__sanitizer_double_ended_contiguous_container_find_bad_address(
    const void *begin, const void *first, const void *last, const void *end)) {
  return find_bad_address(RANGE(begin, end), RANGE(first, last));
}

INTERFACE(int __sanitizer_verify_double_ended_contiguous_container(
    const void *begin, const void *first, const void *last, const void *end)) {
  return !find_bad_address(RANGE(begin, end), RANGE(first, last));
}

// Each word is allowed up to its last byte that is allowed in the source. The two may overlap.
INTERFACE(void __sanitizer_copy_contiguous_container_annotations(
    const void *from, const void *from_end, const void *to, const void *to_end)) {
  if (!options.detect_container_overflow || from == to) return;
  struct range storage = RANGE(to, to_end);
  uintptr_t shift = (uintptr_t)from - storage.begin, first = round_down(storage.begin, REZZAN_WORD);
  size_t words = (round_up(storage.end, REZZAN_WORD) - first) / REZZAN_WORD;
  poison_catch_up(RANGE(from, from_end));
  for (size_t i = 0; i < words; i++) {
    uintptr_t word = first + (to < from ? i : words - 1 - i) * REZZAN_WORD;
    uintptr_t begin = max_size(word, storage.begin),
              end = min_size(word + REZZAN_WORD, storage.end);
    uintptr_t used = end;
    while (used > begin && poison_error_at(used - 1 + shift)) used--;
    poison_lift((struct range){begin, used});
    cover_unused(storage, used, end);
  }
}
