#include "fuzz/supervisor.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/control_block.h"
#include "common/printable.h"
#include "common/settings.h"
#include "fuzz/audit_feed.h"
#include "fuzz/clock.h"
#include "fuzz/console.h"
#include "fuzz/output.h"
#include "fuzz/profile.h"

enum {
  PROFILING_TICK_MS = CONTROL_TICK_MS,
  STEADY_TICK_MS = 100,
  POLL_PERIOD_MS = 1000,
  STATS_PERIOD_MS = 2000,
  PROFILE_PERIOD_MS = 10000,
};

struct supervisor {
  const struct campaign *campaign;
  struct policy policy;
  struct report report;
  struct engine_stats engine;  // Has no pid until this engine writes its own, after the dry run.
  struct audit_feed variable_entries, new_entries;
  uint64_t next_poll_ms, next_stats_ms, next_profile_ms;
  bool has_told_of_cmplog, has_told_of_invariant, has_told_of_set_aside;
};

static bool is_due(uint64_t *next_ms, uint64_t now_ms, uint64_t period_ms) {
  if (now_ms < *next_ms) return false;
  *next_ms = now_ms + period_ms;
  return true;
}

static bool has_dry_run_ended(const struct supervisor *self) { return self->engine.pid != 0; }

// The engine locks the folder and judges what it holds before it starts a target or writes
// statistics. Until then the folder may be another instance's, or hold work that must be kept.
static bool owns_folder(const struct supervisor *self) {
  const struct control_status *status = &self->campaign->control->servers[CONTROL_MAIN].status;
  return status->attachment == CONTROL_SERVING || has_dry_run_ended(self) ||
         self->report.event_count > 0;
}

static void read_engine_stats(struct supervisor *self) {
  const struct campaign *campaign = self->campaign;
  struct engine_stats stats;
  // In a container, an earlier campaign may well have had the same pid.
  if (engine_stats_read(campaign->folder, &stats) && stats.pid == (uint64_t)campaign->engine_pid &&
      stats.modified_ns != campaign->previous.modified_ns)
    self->engine = stats;
}

static struct timing read_timing(const struct control_timing *timing) {
  return (struct timing){timing->runs, timing->nanoseconds};
}

static uint64_t profile_size(const struct control_observations *seen) {
  uint64_t size = (uint64_t)seen->restored_pages + seen->changed_page_count + seen->file_count +
                  seen->bail_count;
  for (int number = 0; number < CONTROL_SYSCALLS; number++)
    for (int kind = 0; kind < CONTROL_CALL_CLASSES; kind++) size += seen->calls[number][kind] != 0;
  return size;
}

static struct measurements measure(const struct supervisor *self, uint64_t now_ms) {
  const struct control_server *server = &self->campaign->control->servers[CONTROL_MAIN];
  const struct control_status *status = &server->status;
  return (struct measurements){
      .now_ms = now_ms,
      .attachment = status->attachment,
      .has_server = self->campaign->control->has_server,
      .is_persistent = status->is_persistent,
      .has_dry_run_ended = has_dry_run_ended(self),
      .profile_size = profile_size(&server->observations),
      .profiling = read_timing(&status->profiling),
      .trials = read_timing(&status->trials),
      .loop_trials = read_timing(&status->loop_trials),
      .warm_trials = read_timing(&status->warm_trials),
      .audited_rewound = read_timing(&status->audited_rewound),
      .audited_plain = read_timing(&status->audited_plain),
      .forked_ns = status->forked.nanoseconds,
      .trials_bailed = status->trials_bailed,
      .loop_crashes_lost = status->loop_crashes_lost,
      .audits_drawn = status->audits_drawn,
      .loop_mismatches = status->loop_mismatches,
      .runs_rewound = status->runs_rewound,
      .runs_forked = status->forked.runs,
      .audit_mismatches = status->audit_mismatches,
      .audits_random = status->audits_random,
      .files_changed = status->files_changed,
      .stats_serial = self->engine.modified_ns,
      .edges = self->engine.edges,
      .variable_edges = self->engine.variable_edges,
  };
}

// The generation goes last: the worker that it calls for must see the rest.
static void send_command(const struct policy *policy, struct control_command *command) {
  command->use_vfs = policy->use_vfs;
  command->mode = policy->mode;
  command->generation = policy->generation;
}

static void decide(struct supervisor *self, uint64_t now_ms) {
  struct report *report = &self->report;
  if (report->event_count == 0) report->start_ms = report->now_ms = now_ms;
  report_count_runs(report, now_ms, &self->engine);

  bool was_random = self->policy.is_random;
  struct measurements now = measure(self, now_ms);
  policy_step(&self->policy, &now);
  bool is_news = report_note_decision(report);
  send_command(&self->policy, &self->campaign->control->command);

  if (self->policy.is_random != was_random)
    console_log("[!] Profile: the target is random by itself; that is no reason to stop rewinding");
  if (is_news) {
    const struct report_event *event = report_latest_event(report);
    console_log("[*] Profile: mode %s: %s", event->mode, event->reason);
    self->next_stats_ms = self->next_profile_ms = now_ms;
  }
}

static void tell_of_faults(struct supervisor *self) {
  const struct control_server *servers = self->campaign->control->servers;
  if (servers[CONTROL_CMPLOG].status.runs_wrong_program && !self->has_told_of_cmplog) {
    self->has_told_of_cmplog = true;
    console_log(
        "[!] Profile: this AFL++ ignores the -c binary; fuzz the CmpLog build itself, with -c 0");
  }
  if (self->report.runs_set_aside && !self->has_told_of_set_aside) {
    self->has_told_of_set_aside = true;
    console_log("[!] Profile: some inputs are cut short, and kept in " CONTROL_BAILED_FOLDER
                "/: %s",
                PRINTABLE(report_commonest_bail(&self->report)->reason));
  }
  for (int i = 0; i < CONTROL_SERVERS && !self->has_told_of_invariant; i++) {
    const char *invariant = PRINTABLE(servers[i].observations.broken_invariant);
    self->has_told_of_invariant = *invariant;
    if (*invariant) console_log("[!] Profile: internal error, please report it: %s", invariant);
  }
}

static void tick(struct supervisor *self) {
  uint64_t now_ms = monotonic_ms();
  if (is_due(&self->next_poll_ms, now_ms, has_dry_run_ended(self) ? POLL_PERIOD_MS : 0)) {
    read_engine_stats(self);
    if (has_dry_run_ended(self)) console_keep_on_screen();
  }
  if (!owns_folder(self)) return;
  decide(self, now_ms);
  tell_of_faults(self);
  if (self->policy.mode == CONTROL_REWIND) {
    // The entries that the engine found variable tell best whether rewinding is to blame.
    audit_feed_step(&self->variable_entries, self->campaign->control, now_ms);
    audit_feed_step(&self->new_entries, self->campaign->control, now_ms);
  }
  if (is_due(&self->next_profile_ms, now_ms, PROFILE_PERIOD_MS))
    output_replace(&self->report, "profile", profile_write);
  if (is_due(&self->next_stats_ms, now_ms, STATS_PERIOD_MS))
    output_replace(&self->report, "profile_stats", report_write_stats);
}

static void finish(struct supervisor *self) {
  campaign_clean_up(self->campaign);
  console_leave_screen();
  read_engine_stats(self);
  if (self->campaign->control->has_failed) return;
  if (owns_folder(self)) {
    // A decision made now would describe runs that never happen, unless there is no server to obey.
    const struct control_status *status = &self->campaign->control->servers[CONTROL_MAIN].status;
    if (self->report.event_count == 0 || status->attachment != CONTROL_SERVING)
      decide(self, monotonic_ms());
    else
      report_count_runs(&self->report, monotonic_ms(), &self->engine);
    output_replace(&self->report, "profile", profile_write);
    output_replace(&self->report, "profile_stats", report_write_stats);
    tell_of_faults(self);
    report_write_summary(&self->report, stdout);
    fflush(stdout);
  }
  for (int i = 0; i < CONTROL_SERVERS; i++) {
    const char *failure = PRINTABLE(self->campaign->control->servers[i].status.failure);
    if (*failure) message_error("the server gave up: %s", failure);
  }
  output_explain_full_disk(self->campaign);
}

// Sleeps for one tick, and returns false as soon as the engine is ending.
static bool wait_for_tick(const struct supervisor *self) {
  long tick_ms = self->policy.mode == CONTROL_PROFILING ? PROFILING_TICK_MS : STEADY_TICK_MS;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, CONTROL_ENDING_SIGNAL);
  siginfo_t sender;
  pid_t engine = self->campaign->engine_pid;
  if (getppid() != engine) return false;
  return sigtimedwait(&signals, &sender, &(struct timespec){.tv_nsec = tick_ms * NS_PER_MS}) < 0 ||
         sender.si_pid != engine;
}

static void supervise(const struct campaign *campaign) {
  const struct settings *settings = settings_get();
  struct supervisor self = {
      .campaign = campaign,
      .policy = policy_create((struct policy_settings){
          .profile_ms = (int64_t)(settings->profile_seconds * MS_PER_SECOND),
          .stability_percent = settings->profile_stability,
          .allows_vfs = !settings->profile_no_vfs,
          .has_peer = settings->profile_socket.kind != PEER_NONE}),
      .report = {.campaign = campaign, .policy = &self.policy},
      // Later engines carry their variable edges over a resume, and those are no news.
      .engine.variable_edges = campaign->is_resumed ? campaign->previous.variable_edges : 0,
      .variable_entries.folder =
          checked_format("%s/queue/.state/variable_behavior", campaign->folder),
      .new_entries.folder = checked_format("%s/queue", campaign->folder),
  };
  while (wait_for_tick(&self)) tick(&self);
  finish(&self);
}

pid_t supervisor_start(const struct campaign *campaign) {
  pid_t pid = control_block_fork_supervisor();
  if (pid == 0) {
    // It leaves the process group and the name under which a user would send SIGKILL.
    setpgid(0, 0);
    prctl(PR_SET_NAME, "afl-supervisor");
    supervise(campaign);
    _exit(0);
  }
  return pid;
}
