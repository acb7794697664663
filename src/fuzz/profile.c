#include "fuzz/profile.h"

#include <inttypes.h>

#include "common/printable.h"
#include "fuzz/call_text.h"
#include "fuzz/clock.h"
#include "fuzz/globals.h"
#include "fuzz/scenes.h"
#include "fuzz/time_parts.h"

enum { PROFILE_FORMAT = 1 };

static void write_facts(const struct report *report, const struct control_server *server,
                        FILE *stream) {
  const struct control_observations *seen = &server->observations;
  const struct {
    const char *name;
    uint64_t value;
  } facts[] = {
      {"runs_observed", seen->runs_observed},
      {"runs_reading_input", seen->runs_reading_input},
      {"startup_ns", server->status.startup_ns},
      {"restored_pages", seen->restored_pages},
      {"page_faults", seen->page_faults},
      {"calls_before_snapshot", seen->calls_before_snapshot},
      {"patched_sites", seen->patched_sites},
      {"trapped_calls", seen->traps},
      {"virtual_sockets", seen->uses_sockets},
      {"persistent_harness", server->status.is_persistent},
      {"asan", server->status.has_asan},
      {"llvm_profile_counters", globals_hold_llvm_counters(server)},
      {"early_snapshot", report->campaign->control->setup.snapshots_early},
      {"fork_ns", run_times_typical(&report->policy->fork_times)},
      {"rewound_ns", run_times_typical(&report->policy->trial_times)},
      {"stock_loop_ns", run_times_typical(&report->policy->loop_times)},
  };
  fputs("\n[facts]\n", stream);
  for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
    fprintf(stream, "%-22s %" PRIu64 "\n", facts[i].name, facts[i].value);
}

static void write_history(const struct report *report, FILE *stream) {
  fputs("\n[history]\n#  seconds  mode       reason\n", stream);
  uint32_t count = report->event_count;
  for (uint32_t i = count > REPORT_EVENTS ? count - REPORT_EVENTS : 0; i < count; i++) {
    const struct report_event *event = &report->events[i % REPORT_EVENTS];
    fprintf(stream, "%10.1f  %-9s  %s\n", (double)event->elapsed_ms / MS_PER_SECOND, event->mode,
            event->reason);
  }
}

static void write_files(const struct control_observations *seen, FILE *stream) {
  static const char *const kinds[] = {[CONTROL_FILE_CACHED] = "cached",
                                      [CONTROL_FILE_MISSING] = "missing",
                                      [CONTROL_FILE_WRITTEN] = "written",
                                      [CONTROL_FILE_KERNEL] = "kernel"};
  fputs("\n[files]\n# kind        bytes  path\n", stream);
  for (uint32_t i = 0; i < seen->file_count && i < CONTROL_FILES; i++) {
    struct control_file file = seen->files[i];
    if (file.kind < sizeof kinds / sizeof *kinds && file.path[0])
      fprintf(stream, "%-8s %10" PRIu64 "  %s\n", kinds[file.kind], file.bytes,
              PRINTABLE(file.path));
  }
}

static void write_calls(const struct control_observations *seen, FILE *stream) {
  static const char *const classes[] = {[CONTROL_EMULATED] = "emulated",
                                        [CONTROL_PASSED] = "passed",
                                        [CONTROL_UNDONE] = "undone",
                                        [CONTROL_BAILED] = "bailed"};
  fputs("\n[syscalls]\n# class         count  name\n", stream);
  char buffer[SYSCALL_NAME_BYTES];
  for (int kind = 0; kind < CONTROL_CALL_CLASSES; kind++)
    for (int number = 0; number < CONTROL_SYSCALLS; number++)
      if (seen->calls[number][kind])
        fprintf(stream, "%-8s %12" PRIu64 "  %s\n", classes[kind], seen->calls[number][kind],
                syscall_name(number, buffer));
}

static void write_bails(const struct control_observations *seen, FILE *stream) {
  fputs("\n[bails]\n#    count  syscall           reason\n", stream);
  char buffer[SYSCALL_NAME_BYTES];
  uint32_t rows[CONTROL_BAILS], row_count = 0;
  for (uint32_t i = 0; i < seen->bail_count && i < CONTROL_BAILS; i++) {
    struct control_bail bail = seen->bails[i];
    if (!bail.count || !bail.reason[0]) continue;
    fprintf(stream, "%10" PRIu64 "  %-16s  %s\n", bail.count, syscall_name(bail.syscall, buffer),
            PRINTABLE(bail.reason));
    rows[row_count++] = i;
  }
  scenes_write(seen, rows, row_count, stream);
}

void profile_write(const struct report *report, FILE *stream) {
  const struct control_server *server = &report->campaign->control->servers[CONTROL_MAIN];
  fprintf(stream, "afl-rewind profile version %d\n", PROFILE_FORMAT);
  write_history(report, stream);
  write_facts(report, server, stream);
  time_parts_write(report, stream);
  fputs("\n[globals]\n#    bytes    changed  name                              library\n", stream);
  globals_write(server, stream);
  write_files(&server->observations, stream);
  write_calls(&server->observations, stream);
  write_bails(&server->observations, stream);
}
