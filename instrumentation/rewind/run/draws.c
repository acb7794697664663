#include "rewind/run/draws.h"

#include "rewind/run/run.h"

static struct link_record *record;
static bool is_replay, ends_startup;

// Of the current phase. The target can write to the record, so the counts are here.
static struct {
  struct link_draws *shared;
  uint64_t state;
  uint32_t readings;
  unsigned pid_questions;
} part;

static void begin(struct link_draws *shared) {
  part = (__typeof__(part)){shared, shared->seed, 0, 0};
  shared->kinds = 0;
  if (!is_replay) shared->reading_count = 0;
}

void draws_start(struct link_record *given, bool replays, bool snapshots_early) {
  record = given;
  is_replay = replays;
  ends_startup = snapshots_early;
  if (!record->pid) record->pid = run.real_pid;
  run.pid = record->pid;
  begin(&record->set_up);
}

void draws_pass_fork(void) { begin(&record->startup); }
void draws_begin_run(void) { begin(&record->run); }

bool draws_are_allowed(void) { return !ends_startup || run.phase != PHASE_START_UP; }

// A Weyl sequence through a 64-bit finalizer. It has to look random, not to keep secrets.
uint64_t draws_random(void) {
  part.shared->kinds |= DRAW_RANDOM;
  uint64_t value = part.state += 0x9e3779b97f4a7c15UL;
  value = (value ^ value >> 33) * 0xff51afd7ed558ccdUL;
  value = (value ^ value >> 33) * 0xc4ceb9fe1a85ec53UL;
  return value ^ value >> 33;
}

void draws_note_chance(void) { part.shared->kinds |= DRAW_CHANCE; }

int64_t draws_note(int64_t live) {
  struct link_draws *log = part.shared;
  if (part.readings == LINK_READINGS) {
    draws_note_chance();
    return live;
  }
  if (is_replay) return part.readings < log->reading_count ? log->readings[part.readings++] : live;
  log->readings[part.readings++] = live;
  log->reading_count = part.readings;
  return live;
}

int64_t draws_reading(int64_t live) {
  part.shared->kinds |= DRAW_CLOCK;
  return draws_note(live);
}

uint64_t draws_schedule(void) {
  part.shared->kinds |= DRAW_SCHEDULE;
  return run_has_snapshot() ? record->schedule : 0;
}

int draws_pid(void) {
  part.pid_questions++;
  part.shared->kinds |= DRAW_PID;
  return run.pid;
}

void draws_excuse_pid(unsigned count) {
  part.pid_questions -= min_size(count, part.pid_questions);
  if (!part.pid_questions) part.shared->kinds &= ~DRAW_PID;
}
