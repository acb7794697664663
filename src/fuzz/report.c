#include "fuzz/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/alloc.h"
#include "common/printable.h"
#include "fuzz/clock.h"

static const struct control_server *main_server(const struct report *report) {
  return &report->campaign->control->servers[CONTROL_MAIN];
}

// The runs that only the engine has counted, because no server of ours answered them.
static uint64_t stock_runs(const struct report *report, const struct engine_stats *engine,
                           uint64_t counted) {
  if (main_server(report)->status.attachment == CONTROL_SERVING) return 0;
  if (report->campaign->is_resumed) counted += report->campaign->previous.runs;
  return engine->runs > counted ? engine->runs - counted : 0;
}

// In a terminal the engine pauses after its dry run, for much of a short profiling phase. So there
// a tick in which no run ends does not count, and a slow run brings its own time when it does end.
static void add_to_speeds(struct report *report, uint64_t runs, uint64_t tick_ms) {
  const struct control_status *status = &main_server(report)->status;
  if (report->policy->mode != CONTROL_PROFILING || status->attachment != CONTROL_SERVING) {
    report->afterwards.runs += runs;
    report->afterwards.milliseconds += tick_ms;
  } else if (runs > 0) {
    uint64_t busy_ms = (status->profiling.nanoseconds + status->trials.nanoseconds) / NS_PER_MS;
    uint64_t running_ms = busy_ms - report->profiling_busy_ms;
    report->profiling_busy_ms = busy_ms;
    report->profiling.runs += runs;
    report->profiling.milliseconds += running_ms > tick_ms ? running_ms : tick_ms;
  }
}

void report_count_runs(struct report *report, uint64_t now_ms, const struct engine_stats *engine) {
  uint64_t before = report->runs_profiling + report->runs_rewound + report->runs_forked;
  report->runs_profiling = report->runs_rewound = report->runs_forked = report->runs_set_aside = 0;
  for (int i = 0; i < CONTROL_SERVERS; i++) {
    const struct control_server *server = &report->campaign->control->servers[i];
    report->runs_profiling += server->status.profiling.runs;
    report->runs_rewound += server->status.runs_rewound;
    report->runs_forked += server->status.forked.runs;
    report->runs_set_aside += server->status.runs_set_aside;
  }
  uint64_t counted = report->runs_profiling + report->runs_rewound + report->runs_forked;
  uint64_t uncounted = stock_runs(report, engine, counted);
  report->runs_forked += uncounted;

  add_to_speeds(report, counted + uncounted - before, now_ms - report->now_ms);
  report->now_ms = now_ms;
}

const struct control_bail *report_commonest_bail(const struct report *report) {
  static const struct control_bail none = {.reason =
                                               "the input is too long, or its worker is lost"};
  const struct control_observations *seen = &main_server(report)->observations;
  const struct control_bail *commonest = &none;
  for (uint32_t i = 0; i < seen->bail_count && i < CONTROL_BAILS; i++)
    if (seen->bails[i].count > commonest->count) commonest = &seen->bails[i];
  return commonest;
}

static char *explain_bails(const struct report *report) {
  const struct control_bail *commonest = report_commonest_bail(report);
  if (!commonest->count) return checked_strdup("nearly every input crashes or needs a plain fork");
  return checked_format("nearly every input needs a plain fork, mostly for this: %s",
                        PRINTABLE(commonest->reason));
}

static char *explain_speed(const char *rival, const struct run_times *rival_times,
                           const struct policy *policy) {
  return checked_format("%s is faster: %" PRIu64 " us a run, against %" PRIu64 " us rewound", rival,
                        run_times_typical(rival_times) / 1000,
                        run_times_typical(&policy->trial_times) / 1000);
}

static const char *const FIXED_REASONS[] = {
    [REASON_STARTING] = "the campaign has started",
    [REASON_MISMATCH] = "an audit found that a rewound run differs from a plain fork",
    [REASON_LOOP_UNSTABLE] = "the persistent loop of the harness leaks state between inputs",
    [REASON_TARGET_RANDOM] = "stability fell because the target is random by itself",
    [REASON_PROFILED] = "the profile is complete",
    [REASON_KEEPS_MISMATCHING] =
        "audits keep finding that rewound runs differ from plain forks, even without the VFS",
    [REASON_KEEPS_FALLING] = "stability keeps falling under rewinding, even without the VFS",
    [REASON_NO_SERVER] = "AFL++ has not loaded our server: is afl-fuzz statically linked?",
    [REASON_ABSENT] =
        "no fork server loaded our runtime: is the target statically linked, or 32-bit?",
    [REASON_NEVER_SERVED] = "the target has no fork server that the rewind runtime can take over",
};

// Stable, unlike the phrases: afl-profile chooses its advice by them.
static const char *const MODE_CODES[] = {
    [REASON_STARTING] = "starting",
    [REASON_MISMATCH] = "mismatch",
    [REASON_FILE_CHANGED] = "file-changed",
    [REASON_STABILITY_FELL] = "stability-fell",
    [REASON_LOOP_UNSTABLE] = "loop-unstable",
    [REASON_TARGET_RANDOM] = "target-random",
    [REASON_PROFILED] = "profiled",
    [REASON_BAILS] = "bails",
    [REASON_FORKS_FASTER] = "forks-faster",
    [REASON_LOOP_FASTER] = "loop-faster",
    [REASON_KEEPS_MISMATCHING] = "keeps-mismatching",
    [REASON_KEEPS_FALLING] = "keeps-falling",
    [REASON_NO_SERVER] = "no-server",
    [REASON_ABSENT] = "no-runtime",
    [REASON_NEVER_SERVED] = "no-fork-server",
    [REASON_REFUSED] = "refused",
};
_Static_assert(sizeof MODE_CODES / sizeof *MODE_CODES == REASON_REFUSED + 1, "a code is missing");

static char *explain(const struct report *report) {
  const struct policy *policy = report->policy;
  const struct control_server *server = main_server(report);
  switch (policy->reason) {
    case REASON_FILE_CHANGED:
      return checked_format("a cached file changed: %s", PRINTABLE(server->status.changed_file));
    case REASON_STABILITY_FELL:
      return checked_format("stability fell below %g%%", policy->settings.stability_percent);
    case REASON_BAILS: return explain_bails(report);
    case REASON_FORKS_FASTER: return explain_speed("forking", &policy->fork_times, policy);
    case REASON_LOOP_FASTER:
      return explain_speed("the persistent loop of the harness", &policy->loop_times, policy);
    case REASON_REFUSED: return checked_strdup(PRINTABLE(server->status.refusal));
    default: return checked_strdup(FIXED_REASONS[policy->reason]);
  }
}

static const char *qualification(const struct policy *policy) {
  if (policy->settings.has_peer)
    return equals(policy_mode_name(policy), "fork") ? "; each input now gets a fresh run" : "";
  if (policy->mode == CONTROL_STOCK_LOOP && policy->reason != REASON_LOOP_FASTER)
    return "; the harness runs in its own persistent loop";
  if (policy->use_vfs || equals(policy_mode_name(policy), "fork")) return "";
  return policy->settings.allows_vfs ? "; the watchdog has turned the VFS off"
                                     : "; AFL_PROFILE_NO_VFS has turned the VFS off";
}

const struct report_event *report_latest_event(const struct report *report) {
  return &report->events[(report->event_count - 1) % REPORT_EVENTS];
}

bool report_note_decision(struct report *report) {
  const struct policy *policy = report->policy;
  if (report->event_count > 0 && policy->reason == report->announced_reason &&
      policy->reprofiles == report->announced_reprofiles)
    return false;
  report->announced_reason = policy->reason;
  report->announced_reprofiles = policy->reprofiles;

  struct report_event *event = &report->events[report->event_count++ % REPORT_EVENTS];
  event->elapsed_ms = report->now_ms - report->start_ms;
  event->mode = policy_mode_name(policy);
  char *reason = explain(report);
  snprintf(event->reason, sizeof event->reason, "%s%s", reason, qualification(policy));
  free(reason);
  return true;
}

static double ratio(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

static double per_second(struct report_speed speed) {
  return ratio(speed.runs, speed.milliseconds) * MS_PER_SECOND;
}

static double percent_rewound(const struct report *report) {
  return 100 * ratio(report->runs_rewound,
                     report->runs_rewound + report->runs_forked + report->runs_set_aside);
}

static void write_text(FILE *stream, const char *key, const char *text) {
  fprintf(stream, "%-23s : %s\n", key, text);
}

static void write_count(FILE *stream, const char *key, uint64_t count) {
  fprintf(stream, "%-23s : %" PRIu64 "\n", key, count);
}

static void write_decimal(FILE *stream, const char *key, double value, const char *unit) {
  fprintf(stream, "%-23s : %.2f%s\n", key, value, unit);
}

static void write_state(const struct report *report, FILE *stream) {
  const struct policy *policy = report->policy;
  const struct report_event *event = report_latest_event(report);
  write_text(stream, "mode", event->mode);
  fprintf(stream, "%-23s : %s%s\n", "mode_reason", event->reason,
          policy->is_random ? "; the target is random by itself" : "");
  write_text(stream, "mode_code", MODE_CODES[policy->reason]);
  write_count(stream, "fuzzer_pid", report->campaign->engine_pid);
  write_count(stream, "last_update", time(NULL));
  write_count(stream, "run_time", (report->now_ms - report->start_ms) / MS_PER_SECOND);
  write_count(stream, "vfs", policy->use_vfs);
  write_count(stream, "stock_loop", policy->mode == CONTROL_STOCK_LOOP);
  write_count(stream, "target_random", policy->is_random);
  write_count(stream, "reprofiles", policy->reprofiles);
}

void report_write_stats(const struct report *report, FILE *stream) {
  const struct control_status *status = &main_server(report)->status;
  const struct control_status *cmplog = &report->campaign->control->servers[CONTROL_CMPLOG].status;
  write_state(report, stream);
  write_count(stream, "runs_profiling", report->runs_profiling);
  write_count(stream, "runs_rewound", report->runs_rewound);
  write_count(stream, "runs_forked", report->runs_forked);
  if (report->policy->settings.has_peer)
    write_count(stream, "runs_set_aside", report->runs_set_aside);
  write_decimal(stream, "rewound_share", percent_rewound(report), "%");
  write_decimal(stream, "execs_per_sec_profiling", per_second(report->profiling), "");
  write_decimal(stream, "execs_per_sec_after", per_second(report->afterwards), "");
  write_count(stream, "audits", status->audits.runs);
  write_count(stream, "audit_mismatches", status->audit_mismatches);
  write_count(stream, "other_schedules", status->other_schedules);
  write_count(stream, "audits_random", status->audits_random + status->audits_drawn);
  uint64_t elapsed_ns = (report->now_ms - report->start_ms) * NS_PER_MS;
  write_decimal(stream, "audit_time_share", 100 * ratio(status->audits.nanoseconds, elapsed_ns),
                "%");
  write_count(stream, "files_changed", status->files_changed);
  write_count(stream, "crashes_confirmed", status->crashes_confirmed + cmplog->crashes_confirmed);
  write_count(stream, "crashes_unconfirmed",
              status->crashes_unconfirmed + cmplog->crashes_unconfirmed);
  write_count(stream, "crashes_by_draws", status->crashes_by_draws + cmplog->crashes_by_draws);
  write_count(stream, "crashes_from_audits", status->crashes_saved_by_us);
  write_count(stream, "workers_started", status->workers_started + cmplog->workers_started);
  if (status->attachment == CONTROL_REFUSED)
    write_text(stream, "refusal_code", reason_name(status->refusal_code));
  if (*main_server(report)->observations.broken_invariant)
    write_text(stream, "internal_error",
               PRINTABLE(main_server(report)->observations.broken_invariant));
  if (cmplog->attachment == CONTROL_REFUSED)
    write_text(stream, "cmplog_refusal", PRINTABLE(cmplog->refusal));
}

static void write_warnings(const struct report *report, FILE *stream) {
  const struct control_status *status = &main_server(report)->status;
  const struct control_observations *seen = &main_server(report)->observations;
  if (report->runs_rewound > 0 && seen->runs_reading_input == 0)
    fputs("    No run has read the input. Does the target's command lack @@?\n", stream);
  if (report->policy->is_random)
    fputs("    The target is random by itself: it varies in plain forks too.\n", stream);
  if (status->crashes_unconfirmed > 0)
    fprintf(stream,
            "    Crashes that did not repeat in a new process: %" PRIu64 ", kept in %s/%s\n",
            status->crashes_unconfirmed, report->campaign->folder, CONTROL_UNCONFIRMED_FOLDER);
  if (report->runs_set_aside > 0)
    fprintf(stream, "    Runs cut short: %" PRIu64 ", with examples in %s/%s. Mostly: %s\n",
            report->runs_set_aside, report->campaign->folder, CONTROL_BAILED_FOLDER,
            PRINTABLE(report_commonest_bail(report)->reason));
  if (status->crashes_by_draws > 0)
    fputs(
        "    Some crashes need the random bytes, time, pid or schedule that they had; afl-run "
        "repeats those.\n",
        stream);
  if (status->audit_mismatches > 0)
    fprintf(stream, "    Inputs whose rewound run differed, for a bug report: %s/%s\n",
            report->campaign->folder, CONTROL_MISMATCH_FOLDER);
}

void report_write_summary(const struct report *report, FILE *stream) {
  const struct report_event *event = report_latest_event(report);
  fprintf(stream, "[*] Profile summary\n    Mode    : %s (%s)\n", event->mode, event->reason);
  if (report->profiling.runs == 0)
    fprintf(stream, "    Speed   : %.0f execs/s, with no profiling phase\n",
            per_second(report->afterwards));
  else if (report->runs_rewound + report->runs_forked == 0)
    fprintf(stream, "    Speed   : %.0f execs/s while profiling, which did not end\n",
            per_second(report->profiling));
  else
    fprintf(stream, "    Speed   : %.0f execs/s while profiling, %.0f execs/s after it\n",
            per_second(report->profiling), per_second(report->afterwards));
  fprintf(stream,
          "    Rewound : %.2f%% of the runs after profiling (%" PRIu64 " rewound, %" PRIu64
          " forked)\n",
          percent_rewound(report), report->runs_rewound, report->runs_forked);
  fprintf(stream, "    Watchdog: audits %" PRIu64 ", mismatches %" PRIu64 ", reprofiles %u\n",
          main_server(report)->status.audits.runs, main_server(report)->status.audit_mismatches,
          report->policy->reprofiles);
  write_warnings(report, stream);
}
