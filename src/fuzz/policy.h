// The supervisor's decisions: when profiling ends, which mode follows, and the watchdog's steps.
//
// A pure state machine. Measurements come in as running totals, and it does no I/O.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "control.h"

struct timing {
  uint64_t runs, nanoseconds;
};

struct measurements {
  uint64_t now_ms;
  enum control_attachment attachment;
  bool is_persistent, has_server;
  bool has_dry_run_ended;  // So a runtime that is not serving by now never will.
  uint64_t profile_size;   // Any figure that changes while the profile grows.
  struct timing profiling, trials, loop_trials, warm_trials, audited_rewound, audited_plain;
  uint64_t trials_bailed, loop_mismatches, loop_crashes_lost;
  uint64_t runs_rewound, runs_forked, forked_ns;
  uint64_t audit_mismatches, audits_random, audits_drawn, files_changed;
  // The engine's latest statistics. The serial number changes with each new set.
  uint64_t stats_serial, edges, variable_edges;
};

enum policy_reason {
  // Why it is profiling.
  REASON_STARTING,
  REASON_MISMATCH,
  REASON_FILE_CHANGED,
  REASON_STABILITY_FELL,
  REASON_LOOP_UNSTABLE,
  REASON_TARGET_RANDOM,
  // Why it is rewinding.
  REASON_PROFILED,
  // Why it is forking.
  REASON_BAILS,
  REASON_FORKS_FASTER,
  REASON_LOOP_FASTER,
  REASON_KEEPS_MISMATCHING,
  REASON_KEEPS_FALLING,
  REASON_NO_SERVER,
  REASON_ABSENT,
  REASON_NEVER_SERVED,
  REASON_REFUSED,
};

// The watchdog's ladder. Each strike takes one step down.
enum { STEP_NONE, STEP_REPROFILE, STEP_NO_VFS, STEP_FORK };

struct policy_settings {
  int64_t profile_ms;  // Negative: until the profile stops growing.
  double stability_percent;
  bool allows_vfs;
  bool has_peer;  // So the VFS stays on, and a fresh run, which saves no bail, stands for a fork.
};

// The mean run times of the latest ticks.
enum { POLICY_SAMPLES = 32 };
struct run_times {
  uint64_t nanoseconds[POLICY_SAMPLES];
  uint32_t count;
};

struct policy {
  // The command for the runtime, and its explanation.
  enum control_mode mode;
  bool use_vfs;
  uint32_t generation;
  enum policy_reason reason;
  bool is_rechecking;  // Profiling only to learn whether forking is still the faster way.
  bool is_random;      // The target varies by itself.
  uint32_t reprofiles;

  struct policy_settings settings;
  struct measurements last;   // At the previous step.
  struct measurements start;  // At the start of this phase, or of its current window.
  uint64_t grown_ms;          // When the profile last grew.
  uint64_t window_ms;         // While rewinding, how long the share of bails is averaged.
  uint64_t recheck_ms;        // How long forks that were chosen for speed go unquestioned.
  struct run_times fork_times, trial_times, loop_times;
  struct run_times audited_rewound_times, audited_plain_times;
  bool is_loop_unstable;

  uint32_t strikes;            // For mismatches and changed files.
  uint32_t stability_strikes;  // Withdrawn if the target proves to be random.
  uint64_t strike_ms;
  uint64_t chance_mismatches;  // How many mismatches the target's own randomness would explain.
  // Since the engine's previous statistics, whose next set covers that whole time.
  bool has_struck;
  bool has_outside_cause;  // Of variation: a process was reused, or a file changed.
};

struct policy policy_create(struct policy_settings settings);
void policy_step(struct policy *policy, const struct measurements *now);

// The mode as users know it: "profiling", "rewind" or "fork".
const char *policy_mode_name(const struct policy *policy);

// The lower quartile, which ignores the stalls of a busy machine.
uint64_t run_times_typical(const struct run_times *times);
