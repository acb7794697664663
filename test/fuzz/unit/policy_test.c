// Scenarios for the supervisor's policy, on a simulated clock. The argument names the one to run.
#include "fuzz/policy.h"

#include <assert.h>
#include <string.h>

enum { TICK_MS = 25, SECOND = 1000, MINUTE = 60 * SECOND, RUNS_PER_TICK = 20, EDGES = 1000 };

// What the simulated target does. Times are in microseconds.
static struct {
  uint64_t fork_time, trial_time, loop_time, bails_per_tick, runs_per_tick;
  bool keeps_growing;
} target = {.fork_time = 500, .trial_time = 50, .runs_per_tick = RUNS_PER_TICK};

static struct policy_settings settings = {
    .profile_ms = SECOND, .stability_percent = 95, .allows_vfs = true};
static struct measurements now = {.now_ms = 12345, .attachment = CONTROL_SERVING, .edges = EDGES};
static struct policy policy;

static void add(struct timing *timing, uint64_t microseconds) {
  timing->runs += target.runs_per_tick;
  timing->nanoseconds += target.runs_per_tick * microseconds * 1000;
}

static void tick(void) {
  now.now_ms += TICK_MS;
  if (policy.mode == CONTROL_PROFILING) {
    add(&now.profiling, target.fork_time);
    add(&now.trials, target.trial_time);
    if (now.is_persistent) add(&now.loop_trials, target.loop_time);
    now.trials_bailed += target.bails_per_tick;
    now.profile_size += target.keeps_growing;
  } else {
    uint64_t forked = policy.mode == CONTROL_REWIND ? target.bails_per_tick : target.runs_per_tick;
    now.runs_forked += forked;
    now.runs_rewound += target.runs_per_tick - forked;
  }
  policy_step(&policy, &now);
}

static void wait_ms(uint64_t milliseconds) {
  for (uint64_t end = now.now_ms + milliseconds; now.now_ms < end;) tick();
}

static void start(void) {
  policy = policy_create(settings);
  tick();
}

static bool is(enum control_mode mode, enum policy_reason reason) {
  return policy.mode == mode && policy.reason == reason;
}

static bool is_rewinding(void) { return is(CONTROL_REWIND, REASON_PROFILED); }

static void profile(void) {
  start();
  wait_ms(SECOND);
}

// The engine writes its statistics after a minute in which this many more edges have varied.
static void minute_with_variation(uint64_t edges) {
  wait_ms(MINUTE);
  now.variable_edges += edges;
  now.stats_serial++;
  tick();
}

static void after(uint64_t *counter) {
  wait_ms(2 * SECOND);
  ++*counter;
  tick();
}

static void profiling_lasts_the_chosen_time(void) {
  settings.profile_ms = 8 * SECOND;
  start();
  wait_ms(8 * SECOND - TICK_MS);
  assert(is(CONTROL_PROFILING, REASON_STARTING));
  tick();
  assert(is_rewinding() && policy.use_vfs && policy.generation == 0);
}

static void profiling_ends_when_the_profile_stops_growing(void) {
  settings.profile_ms = -1;
  target.keeps_growing = true;
  start();
  wait_ms(2 * SECOND);
  assert(policy.mode == CONTROL_PROFILING);
  target.keeps_growing = false;
  wait_ms(SECOND);
  assert(is_rewinding());
}

static void profiling_ends_after_five_seconds_of_growth(void) {
  settings.profile_ms = -1;
  target.keeps_growing = true;
  start();
  wait_ms(5 * SECOND);
  assert(is_rewinding());
}

static void profiling_starts_with_the_first_run(void) {
  now.attachment = CONTROL_LOADED;
  start();
  wait_ms(MINUTE);
  now.attachment = CONTROL_SERVING;
  wait_ms(SECOND);
  assert(policy.mode == CONTROL_PROFILING);
  tick();
  assert(is_rewinding());
}

static void a_launcher_that_refuses_is_waited_out(void) {
  now.attachment = CONTROL_REFUSED;
  start();
  assert(is(CONTROL_PROFILING, REASON_STARTING));
}

static void many_bails_are_no_reason_to_fork(void) {
  target.bails_per_tick = RUNS_PER_TICK * 8 / 10;
  profile();
  wait_ms(5 * MINUTE);
  assert(is_rewinding());
}

static void forks_while_everything_bails(void) {
  target.bails_per_tick = RUNS_PER_TICK;
  profile();
  assert(is(CONTROL_FORK, REASON_BAILS));
  for (int i = 0; i < 10 * MINUTE / TICK_MS; i++) {
    tick();
    assert(strcmp(policy_mode_name(&policy), "fork") == 0);
  }
  assert(now.profiling.runs < now.runs_forked / 100);
  target.bails_per_tick = 0;
  wait_ms(10 * MINUTE);
  assert(is_rewinding() && policy.reprofiles == 0);
}

static void only_lasting_bails_end_rewinding(void) {
  profile();
  wait_ms(2 * MINUTE);
  target.bails_per_tick = RUNS_PER_TICK;
  wait_ms(15 * SECOND);
  assert(is_rewinding());
  wait_ms(MINUTE);
  assert(is(CONTROL_FORK, REASON_BAILS));
}

static void forks_when_trials_are_slower(void) {
  target.trial_time = 3 * target.fork_time;
  profile();
  assert(is(CONTROL_FORK, REASON_FORKS_FASTER));
}

static void stalls_in_most_trials_do_not_decide(void) {
  start();
  for (int i = 0; i < SECOND / TICK_MS; i++) {
    if (i % 8) now.trials.nanoseconds += 10000000000;
    tick();
  }
  assert(is_rewinding());
}

static void keeps_a_stable_faster_loop_until_it_varies(void) {
  now.is_persistent = true;
  target.loop_time = target.trial_time / 2;
  profile();
  minute_with_variation(0);
  assert(is(CONTROL_STOCK_LOOP, REASON_LOOP_FASTER));
  minute_with_variation(EDGES / 10);
  assert(is(CONTROL_PROFILING, REASON_LOOP_UNSTABLE));
  wait_ms(SECOND);
  assert(is_rewinding() && policy.use_vfs);
}

static void keeps_a_far_faster_loop_whose_set_up_varies(void) {
  now.is_persistent = true;
  target.loop_time = target.trial_time / 10;
  profile();
  minute_with_variation(EDGES / 10);
  assert(is(CONTROL_STOCK_LOOP, REASON_LOOP_FASTER));
}

static void returns_a_random_harness_to_its_far_faster_loop(void) {
  now.is_persistent = true;
  now.loop_mismatches = 1;
  target.loop_time = target.trial_time / 10;
  profile();
  assert(is_rewinding());
  after(&now.audits_random);
  wait_ms(10 * MINUTE);
  assert(is(CONTROL_STOCK_LOOP, REASON_LOOP_FASTER) && policy.reprofiles == 0);
}

static void rewinds_a_faster_loop_that_is_unstable(void) {
  now.is_persistent = true;
  now.loop_mismatches = 1;
  target.loop_time = target.trial_time / 2;
  profile();
  assert(is_rewinding());
}

static void rewinds_a_loop_that_is_barely_faster(void) {
  now.is_persistent = true;
  target.loop_time = target.trial_time * 19 / 20;
  profile();
  assert(is_rewinding());
}

static void a_harness_falls_back_to_its_loop(void) {
  now.is_persistent = true;
  target.bails_per_tick = RUNS_PER_TICK;
  profile();
  assert(is(CONTROL_STOCK_LOOP, REASON_BAILS));
}

static void a_harness_whose_bails_cost_more_than_its_loop_keeps_it(void) {
  now.is_persistent = true;
  target.loop_time = target.trial_time * 2;
  profile();
  assert(is_rewinding());
  for (int i = 0; i < 200 && is_rewinding(); i++) {
    now.forked_ns += 10 * target.loop_time * 1000 * RUNS_PER_TICK;
    tick();
  }
  assert(is(CONTROL_STOCK_LOOP, REASON_LOOP_FASTER));
}

static void a_loop_that_loses_a_crash_is_rewound_even_if_random(void) {
  now.is_persistent = true;
  now.audits_drawn = now.loop_crashes_lost = 1;
  target.loop_time = target.trial_time / 2;
  profile();
  assert(is_rewinding() && policy.is_random);
}

static void forks_take_over_when_later_inputs_rewind_slowly(void) {
  profile();
  for (int i = 0; i < 80; i++) {
    bool is_slow = i >= 40 || i % 4 == 0;
    add(&now.audited_rewound, is_slow ? 2 * target.fork_time : target.trial_time);
    add(&now.audited_plain, target.fork_time);
    tick();
    assert(is_rewinding() || i >= 40);
  }
  assert(is(CONTROL_FORK, REASON_FORKS_FASTER));
}

static void draws_excuse_no_mismatch(void) {
  profile();
  now.audits_drawn += 20;
  tick();
  now.audit_mismatches++;
  tick();
  assert(is(CONTROL_PROFILING, REASON_MISMATCH));
}

static void mismatches_descend_the_ladder(void) {
  profile();
  after(&now.audit_mismatches);
  assert(is(CONTROL_PROFILING, REASON_MISMATCH) && policy.use_vfs && policy.generation == 1);
  after(&now.audit_mismatches);
  assert(is(CONTROL_PROFILING, REASON_MISMATCH) && !policy.use_vfs && policy.generation == 2);
  after(&now.audit_mismatches);
  wait_ms(60 * MINUTE);
  assert(is(CONTROL_FORK, REASON_KEEPS_MISMATCHING) && policy.reprofiles == 2);
}

static void the_ladder_is_shorter_without_the_vfs(void) {
  settings.allows_vfs = false;
  profile();
  assert(is_rewinding() && !policy.use_vfs);
  after(&now.audit_mismatches);
  after(&now.audit_mismatches);
  assert(is(CONTROL_FORK, REASON_KEEPS_MISMATCHING) && policy.reprofiles == 1);
}

static void a_cure_that_lasts_resets_the_ladder(void) {
  profile();
  for (int i = 0; i < 5; i++) {
    after(&now.files_changed);
    assert(is(CONTROL_PROFILING, REASON_FILE_CHANGED) && policy.use_vfs);
    wait_ms(11 * MINUTE);
  }
}

static void changing_files_cost_only_the_vfs(void) {
  profile();
  for (int i = 0; i < 5; i++) after(&now.files_changed);
  assert(is_rewinding() && !policy.use_vfs && policy.reprofiles == 2);
}

static void only_new_falls_below_the_threshold_count(void) {
  profile();
  minute_with_variation(EDGES / 20);
  assert(policy.reprofiles == 0);
  minute_with_variation(1);
  assert(is(CONTROL_PROFILING, REASON_STABILITY_FELL));
  for (int i = 0; i < 5; i++) minute_with_variation(0);
  assert(is_rewinding() && policy.reprofiles == 1);
}

static void one_cause_takes_one_step(void) {
  profile();
  after(&now.audit_mismatches);
  minute_with_variation(EDGES / 2);
  assert(is_rewinding() && policy.reprofiles == 1);
}

static void falls_descend_the_ladder_until_forks_vary_too(void) {
  profile();
  for (int i = 0; i < 6; i++) minute_with_variation(EDGES / 10);
  assert(is(CONTROL_FORK, REASON_KEEPS_FALLING) && !policy.is_random);
  minute_with_variation(1);
  assert(is(CONTROL_PROFILING, REASON_TARGET_RANDOM) && policy.is_random);
  wait_ms(SECOND);
  assert(is_rewinding() && policy.use_vfs);
}

static void a_random_target_is_left_alone(void) {
  profile();
  for (int i = 0; i < 9; i++) {
    now.audits_random += 10;
    after(&now.audit_mismatches);
    minute_with_variation(EDGES / 10);
  }
  assert(is_rewinding() && policy.is_random && policy.reprofiles == 0);
}

static void past_randomness_does_not_hide_mismatches_for_ever(void) {
  profile();
  now.audits_random = 100000;
  for (int i = 0; i < 50; i++) after(&now.audit_mismatches);
  assert(is(CONTROL_FORK, REASON_KEEPS_MISMATCHING));
}

static void forks_when_the_runtime_does_not_serve(void) {
  now.attachment = CONTROL_ABSENT;
  now.has_dry_run_ended = true;
  start();
  assert(is(CONTROL_FORK, REASON_NO_SERVER));
  now.has_server = true;
  start();
  assert(is(CONTROL_FORK, REASON_ABSENT));
  now.attachment = CONTROL_LOADED;
  start();
  assert(is(CONTROL_FORK, REASON_NEVER_SERVED));
  now.attachment = CONTROL_SERVING;
  profile();
  now.attachment = CONTROL_REFUSED;
  tick();
  assert(is(CONTROL_FORK, REASON_REFUSED));
}

#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) return name(), 0

int main(int argc, char **argv) {
  assert(argc == 2);
  SCENARIO(profiling_lasts_the_chosen_time);
  SCENARIO(profiling_ends_when_the_profile_stops_growing);
  SCENARIO(profiling_ends_after_five_seconds_of_growth);
  SCENARIO(profiling_starts_with_the_first_run);
  SCENARIO(a_launcher_that_refuses_is_waited_out);
  SCENARIO(a_harness_whose_bails_cost_more_than_its_loop_keeps_it);
  SCENARIO(a_loop_that_loses_a_crash_is_rewound_even_if_random);
  SCENARIO(forks_take_over_when_later_inputs_rewind_slowly);
  SCENARIO(draws_excuse_no_mismatch);
  SCENARIO(many_bails_are_no_reason_to_fork);
  SCENARIO(forks_while_everything_bails);
  SCENARIO(only_lasting_bails_end_rewinding);
  SCENARIO(forks_when_trials_are_slower);
  SCENARIO(stalls_in_most_trials_do_not_decide);
  SCENARIO(keeps_a_stable_faster_loop_until_it_varies);
  SCENARIO(keeps_a_far_faster_loop_whose_set_up_varies);
  SCENARIO(returns_a_random_harness_to_its_far_faster_loop);
  SCENARIO(rewinds_a_faster_loop_that_is_unstable);
  SCENARIO(rewinds_a_loop_that_is_barely_faster);
  SCENARIO(a_harness_falls_back_to_its_loop);
  SCENARIO(mismatches_descend_the_ladder);
  SCENARIO(the_ladder_is_shorter_without_the_vfs);
  SCENARIO(a_cure_that_lasts_resets_the_ladder);
  SCENARIO(changing_files_cost_only_the_vfs);
  SCENARIO(only_new_falls_below_the_threshold_count);
  SCENARIO(one_cause_takes_one_step);
  SCENARIO(falls_descend_the_ladder_until_forks_vary_too);
  SCENARIO(a_random_target_is_left_alone);
  SCENARIO(past_randomness_does_not_hide_mismatches_for_ever);
  SCENARIO(forks_when_the_runtime_does_not_serve);
  return 1;
}
