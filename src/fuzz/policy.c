#include "fuzz/policy.h"

enum {
  PROFILE_LONGEST_MS = 5000,
  PROFILE_QUIET_MS = 500,     // The profile has stopped growing after this long
  PROFILE_FEWEST_RUNS = 200,  // and this many runs, so that it covers more than the seeds.

  FEWEST_RUNS_TO_JUDGE = 32,
  FEWEST_SAMPLES_TO_JUDGE = 3,
  // A bail wastes a short trial, a rewound run saves a whole fork: a few of those pay for the rest.
  HOPELESS_BAIL_PERCENT = 95,
  SLOWER_THAN_LOOP_PERCENT = 110,
  SLOWER_THAN_FORK_PERCENT = 120,
  FEWEST_AUDITS_TO_JUDGE = 12,
  FAR_SLOWER_PERCENT = 400,  // Clear even from a few runs.
  SLOW_RUN_NS = 2 * 1000 * 1000,

  // The engine stays with one queue entry for a while, so a short spell of bails proves little.
  FIRST_WINDOW_MS = 1000,
  LONGEST_WINDOW_MS = 32 * 1000,
  FIRST_RECHECK_MS = 100 * 1000,
  LONGEST_RECHECK_MS = 3200 * 1000,

  PROBATION_MS = 10 * 60 * 1000,  // A new profile that holds for this long was the cure.
  MOST_CHANCE_MISMATCHES = 32,
};

static uint64_t smaller(uint64_t left, uint64_t right) { return left < right ? left : right; }

static void run_times_add(struct run_times *times, struct timing before, struct timing after) {
  if (after.runs <= before.runs) return;
  times->nanoseconds[times->count++ % POLICY_SAMPLES] =
      (after.nanoseconds - before.nanoseconds) / (after.runs - before.runs);
}

static uint64_t run_times_percentile(const struct run_times *times, uint32_t percent) {
  uint32_t count = smaller(times->count, POLICY_SAMPLES);
  uint64_t sorted[POLICY_SAMPLES] = {0};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t slot = i;
    for (; slot > 0 && sorted[slot - 1] > times->nanoseconds[i]; slot--)
      sorted[slot] = sorted[slot - 1];
    sorted[slot] = times->nanoseconds[i];
  }
  return sorted[count * percent / 100];
}

uint64_t run_times_typical(const struct run_times *times) {
  return run_times_percentile(times, 25);
}

// A busy machine only ever adds time, so the trials are judged at their best.
static bool are_trials_slower(const struct policy *policy, const struct run_times *other,
                              uint64_t percent) {
  return smaller(policy->trial_times.count, other->count) >= FEWEST_SAMPLES_TO_JUDGE &&
         run_times_percentile(&policy->trial_times, 0) * 100 > run_times_typical(other) * percent;
}

static bool is_loop_far_faster(const struct policy *policy) {
  // Runs that slow leave time for few samples, but no stall of the machine explains them.
  uint64_t trial_ns = run_times_percentile(&policy->trial_times, 0);
  bool is_obvious = policy->loop_times.count > 0 && trial_ns > SLOW_RUN_NS &&
                    trial_ns > 20 * run_times_typical(&policy->loop_times);
  return is_obvious || are_trials_slower(policy, &policy->loop_times, FAR_SLOWER_PERCENT);
}

// A random harness varies in any mode, so its loop is not to blame. But a crash that needs its
// draws can be confirmed only if it is rewound.
static bool does_loop_leak(const struct policy *policy) {
  return (policy->is_loop_unstable && !policy->is_random) || policy->last.loop_crashes_lost > 0;
}

static bool nearly_all_bail(uint64_t bailed, uint64_t runs) {
  return runs >= FEWEST_RUNS_TO_JUDGE && bailed * 100 >= runs * HOPELESS_BAIL_PERCENT;
}

static uint64_t elapsed_ms(const struct policy *policy, const struct measurements *now) {
  return now->now_ms - policy->start.now_ms;
}

static void enter(struct policy *policy, const struct measurements *now, enum control_mode mode,
                  enum policy_reason reason) {
  policy->mode = mode;
  policy->reason = reason;
  policy->is_rechecking = false;
  policy->start = *now;
  policy->window_ms = FIRST_WINDOW_MS;
}

static void start_profiling(struct policy *policy, const struct measurements *now,
                            enum policy_reason reason) {
  enter(policy, now, CONTROL_PROFILING, reason);
  policy->generation++;
  policy->grown_ms = now->now_ms;
  policy->audited_rewound_times = policy->audited_plain_times = (struct run_times){0};
  policy->fork_times = policy->trial_times = policy->loop_times = (struct run_times){0};
}

static void reprofile(struct policy *policy, const struct measurements *now,
                      enum policy_reason reason) {
  start_profiling(policy, now, reason);
  policy->reprofiles++;
}

// A harness that cannot be rewound keeps the loop that it has without us.
static void fall_back(struct policy *policy, const struct measurements *now,
                      enum policy_reason reason) {
  enter(policy, now, now->is_persistent ? CONTROL_STOCK_LOOP : CONTROL_FORK, reason);
}

static bool is_profile_complete(const struct policy *policy, const struct measurements *now) {
  if (policy->settings.profile_ms >= 0)
    return elapsed_ms(policy, now) >= (uint64_t)policy->settings.profile_ms;
  bool is_quiet = now->now_ms - policy->grown_ms >= PROFILE_QUIET_MS &&
                  now->profiling.runs - policy->start.profiling.runs >= PROFILE_FEWEST_RUNS;
  return is_quiet || elapsed_ms(policy, now) >= PROFILE_LONGEST_MS;
}

// Rewinding has the benefit of the doubt: if it is wrong, it costs little and is soon corrected.
static void choose_mode(struct policy *policy, const struct measurements *now) {
  uint64_t trials = now->trials.runs - policy->start.trials.runs;
  bool are_few = trials < FEWEST_RUNS_TO_JUDGE;
  uint64_t loop_margin = are_few ? FAR_SLOWER_PERCENT : SLOWER_THAN_LOOP_PERCENT;
  uint64_t fork_margin = are_few ? FAR_SLOWER_PERCENT : SLOWER_THAN_FORK_PERCENT;
  if (policy->settings.has_peer) {
    enter(policy, now, CONTROL_REWIND, REASON_PROFILED);
    return;
  }
  if (nearly_all_bail(now->trials_bailed - policy->start.trials_bailed, trials))
    fall_back(policy, now, REASON_BAILS);
  else if (!does_loop_leak(policy) && (is_loop_far_faster(policy) ||
                                       are_trials_slower(policy, &policy->loop_times, loop_margin)))
    enter(policy, now, CONTROL_STOCK_LOOP, REASON_LOOP_FASTER);
  else if (are_trials_slower(policy, &policy->fork_times, fork_margin))
    fall_back(policy, now, REASON_FORKS_FASTER);
  else
    enter(policy, now, CONTROL_REWIND, REASON_PROFILED);
}

static void step_profiling(struct policy *policy, const struct measurements *now) {
  const struct measurements *last = &policy->last;
  run_times_add(&policy->fork_times, last->profiling, now->profiling);
  if (now->warm_trials.runs > last->warm_trials.runs)
    run_times_add(&policy->trial_times, last->warm_trials, now->warm_trials);
  else
    run_times_add(&policy->trial_times, last->trials, now->trials);
  run_times_add(&policy->loop_times, last->loop_trials, now->loop_trials);
  if (now->profile_size != last->profile_size) policy->grown_ms = now->now_ms;
  if (is_profile_complete(policy, now)) choose_mode(policy, now);
}

static uint32_t ladder_step(const struct policy *policy) {
  uint32_t step = policy->strikes + policy->stability_strikes;
  bool can_drop_vfs = policy->settings.allows_vfs && !policy->settings.has_peer;
  return step >= STEP_NO_VFS && !can_drop_vfs ? STEP_FORK : step;
}

static void strike(struct policy *policy, const struct measurements *now,
                   enum policy_reason reason) {
  if (ladder_step(policy) == STEP_REPROFILE && now->now_ms - policy->strike_ms >= PROBATION_MS)
    policy->strikes = policy->stability_strikes = 0;
  policy->strike_ms = now->now_ms;
  policy->has_struck = true;
  if (reason == REASON_STABILITY_FELL)
    policy->stability_strikes++;
  else
    policy->strikes++;

  if (ladder_step(policy) < STEP_FORK)
    reprofile(policy, now, reason);
  else
    fall_back(policy, now,
              reason == REASON_STABILITY_FELL ? REASON_KEEPS_FALLING : REASON_KEEPS_MISMATCHING);
}

// A random target now and then gives several equal forks and different rewound runs by chance, but
// far more often it is caught varying. Returns whether there are more mismatches than that.
static bool has_real_mismatch(struct policy *policy, const struct measurements *now) {
  uint64_t mismatches = now->audit_mismatches - policy->last.audit_mismatches;
  uint64_t explained = policy->chance_mismatches + now->audits_random - policy->last.audits_random;
  policy->chance_mismatches =
      smaller(explained - smaller(explained, mismatches), MOST_CHANCE_MISMATCHES);
  return mismatches > explained;
}

static void note_random_target(struct policy *policy, const struct measurements *now) {
  bool was_demoted = policy->stability_strikes > 0 && ladder_step(policy) >= STEP_NO_VFS;
  policy->is_random = true;
  policy->stability_strikes = 0;
  if (was_demoted) reprofile(policy, now, REASON_TARGET_RANDOM);
}

// Returns whether the engine's stability has newly fallen below the threshold for a cause that may
// be ours. The figure never recovers, so only more variable edges than before count as a fall.
static bool follow_stability(struct policy *policy, const struct measurements *now) {
  policy->has_outside_cause |= policy->mode == CONTROL_REWIND ||
                               policy->mode == CONTROL_STOCK_LOOP ||
                               now->files_changed != policy->last.files_changed;
  if (now->stats_serial == policy->last.stats_serial) return false;
  bool is_answered = policy->has_struck, is_own_doing = !policy->has_outside_cause;
  policy->has_struck = policy->has_outside_cause = false;
  double tolerated = (100 - policy->settings.stability_percent) / 100 * (double)now->edges;
  if (is_answered || now->variable_edges <= policy->last.variable_edges ||
      (double)now->variable_edges <= tolerated)
    return false;
  if (is_own_doing) note_random_target(policy, now);
  return !policy->is_random;
}

// A bail costs a fork, which a harness's loop would not have needed.
static bool do_forks_favour_loop(const struct policy *policy, uint64_t forked_ns, uint64_t runs) {
  uint64_t loop_ns = run_times_typical(&policy->loop_times), bail_ns = forked_ns / runs;
  return policy->loop_times.count >= FEWEST_SAMPLES_TO_JUDGE && !does_loop_leak(policy) &&
         bail_ns > loop_ns / 4 &&
         (run_times_percentile(&policy->trial_times, 0) + bail_ns) * 100 >
             loop_ns * SLOWER_THAN_LOOP_PERCENT;
}

static void reconsider_rewinding(struct policy *policy, const struct measurements *now) {
  uint64_t forked = now->runs_forked - policy->start.runs_forked;
  uint64_t runs = forked + now->runs_rewound - policy->start.runs_rewound;
  if (elapsed_ms(policy, now) < policy->window_ms || runs < FEWEST_RUNS_TO_JUDGE) return;
  if (nearly_all_bail(forked, runs)) {
    fall_back(policy, now, REASON_BAILS);
  } else if (do_forks_favour_loop(policy, now->forked_ns - policy->start.forked_ns, runs)) {
    enter(policy, now, CONTROL_STOCK_LOOP, REASON_LOOP_FASTER);
  } else {
    policy->start = *now;
    policy->window_ms = smaller(2 * policy->window_ms, LONGEST_WINDOW_MS);
  }
}

// The inputs change as the queue grows, and audits time both ways on the current ones.
static bool have_forks_overtaken(struct policy *policy, const struct measurements *now) {
  struct run_times *rewound = &policy->audited_rewound_times, *plain = &policy->audited_plain_times;
  run_times_add(rewound, policy->last.audited_rewound, now->audited_rewound);
  run_times_add(plain, policy->last.audited_plain, now->audited_plain);
  if (plain->count < FEWEST_AUDITS_TO_JUDGE ||
      run_times_percentile(rewound, 50) * 100 <=
          run_times_percentile(plain, 50) * SLOWER_THAN_FORK_PERCENT)
    return false;
  policy->trial_times = *rewound;
  policy->fork_times = *plain;
  return true;
}

static void step_rewinding(struct policy *policy, const struct measurements *now, bool has_mismatch,
                           bool has_fallen) {
  if (policy->use_vfs && now->files_changed != policy->last.files_changed)
    strike(policy, now, REASON_FILE_CHANGED);
  else if (has_mismatch)
    strike(policy, now, REASON_MISMATCH);
  else if (has_fallen)
    strike(policy, now, REASON_STABILITY_FELL);
  else if (!does_loop_leak(policy) && is_loop_far_faster(policy))
    enter(policy, now, CONTROL_STOCK_LOOP, REASON_LOOP_FASTER);
  else if (!policy->settings.has_peer && have_forks_overtaken(policy, now))
    fall_back(policy, now, REASON_FORKS_FASTER);
  else
    reconsider_rewinding(policy, now);
}

// The inputs change as the queue grows, so a choice made for speed is checked ever more rarely.
static void step_forking(struct policy *policy, const struct measurements *now, bool has_fallen) {
  enum policy_reason reason = policy->reason;
  // A costly set-up makes its own edges variable whenever the loop restarts. That is no leak.
  if (reason == REASON_LOOP_FASTER && has_fallen && !is_loop_far_faster(policy))
    policy->is_loop_unstable = true;
  if (reason == REASON_LOOP_FASTER && does_loop_leak(policy)) {
    policy->has_struck = true;
    reprofile(policy, now, REASON_LOOP_UNSTABLE);
  } else if ((reason == REASON_BAILS || reason == REASON_FORKS_FASTER ||
              reason == REASON_LOOP_FASTER) &&
             elapsed_ms(policy, now) >= policy->recheck_ms) {
    start_profiling(policy, now, reason);
    policy->is_rechecking = true;
    policy->recheck_ms = smaller(2 * policy->recheck_ms, LONGEST_RECHECK_MS);
  }
}

static void step_serving(struct policy *policy, const struct measurements *now) {
  if (policy->last.attachment != CONTROL_SERVING) {
    enter(policy, now, CONTROL_PROFILING, REASON_STARTING);
    policy->grown_ms = now->now_ms;
  }
  if (now->loop_mismatches > 0) policy->is_loop_unstable = true;
  bool has_mismatch = has_real_mismatch(policy, now);
  bool has_fallen = follow_stability(policy, now);
  if (now->audits_random + now->audits_drawn > 0) note_random_target(policy, now);

  if (policy->mode == CONTROL_PROFILING)
    step_profiling(policy, now);
  else if (policy->mode == CONTROL_REWIND)
    step_rewinding(policy, now, has_mismatch, has_fallen && !policy->is_random);
  else
    step_forking(policy, now, has_fallen);
  policy->use_vfs = policy->settings.has_peer ||
                    (policy->settings.allows_vfs && ladder_step(policy) < STEP_NO_VFS);
}

struct policy policy_create(struct policy_settings settings) {
  return (struct policy){.mode = CONTROL_PROFILING,
                         .use_vfs = settings.allows_vfs,
                         .reason = REASON_STARTING,
                         .settings = settings,
                         .recheck_ms = FIRST_RECHECK_MS};
}

static enum policy_reason why_not_serving(const struct measurements *now) {
  if (now->attachment == CONTROL_REFUSED) return REASON_REFUSED;
  if (now->attachment == CONTROL_LOADED) return REASON_NEVER_SERVED;
  return now->has_server ? REASON_ABSENT : REASON_NO_SERVER;
}

void policy_step(struct policy *policy, const struct measurements *now) {
  // Until the dry run has ended, what is running may be only a launcher of the real target.
  bool is_settled = now->has_dry_run_ended || policy->last.attachment == CONTROL_SERVING;
  if (now->attachment == CONTROL_SERVING)
    step_serving(policy, now);
  else if (is_settled)
    fall_back(policy, now, why_not_serving(now));
  policy->last = *now;
}

const char *policy_mode_name(const struct policy *policy) {
  if (policy->mode == CONTROL_PROFILING && !policy->is_rechecking) return "profiling";
  return policy->mode == CONTROL_REWIND ? "rewind" : "fork";
}
