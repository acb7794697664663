#include "rewind/memory/forecast.h"

struct lesson {
  uint64_t key;
  uintptr_t address;
};

static struct lesson lessons[1024];  // A newer one takes an older one's place.
static uint64_t history;             // The run's.

void forecast_begin_run(void) { history = 0; }

void forecast_note_change(struct range range, bool is_mapped) {
  const uint64_t words[] = {history, range.start, range.end, is_mapped};
  history = bytes_hash(words, sizeof words);
}

// A file's offset decides how its mapping is aligned.
static uint64_t key_of(const struct call *call) {
  const uint64_t words[] = {history, call->arg[1], (int)call->arg[3], call->arg[5]};
  return bytes_hash(words, sizeof words);
}

uintptr_t forecast_address(const struct call *call) {
  uint64_t key = key_of(call);
  const struct lesson *lesson = &lessons[key % COUNT_OF(lessons)];
  return lesson->key == key ? lesson->address : 0;
}

void forecast_learn(const struct call *call, uintptr_t address) {
  uint64_t key = key_of(call);
  lessons[key % COUNT_OF(lessons)] = (struct lesson){key, address};
}
