#include "rezzan/incident.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/printer.h"
#include "rezzan/suppressions.h"
#include "rezzan/symbolizer.h"
#include "rezzan/thread.h"

enum { MAX_PLACES = 1 << 12 };

OPTIONAL void __asan_on_error(void);

static struct {
  char error[64];
  uintptr_t pc, bp, sp, address;
  size_t bytes;
  enum access_type type;
} latest;

static const struct thread *reporter;
static const char *record;
static void (*report_callback)(const char *);
static void (*death_callback)(void);

// The program's handler would turn a finding into an ordinary exit.
_Noreturn static void stop(void) {
  symbolizer_stop();
  if (!options.abort_on_error) raw_syscall(SYS_exit_group, options.exitcode);
  REAL(signal)(SIGABRT, SIG_DFL);
  abort();
}

// libFuzzer asks, so that it does not report a timeout while we print.
INTERFACE(int __sanitizer_acquire_crash_state(void)) {
  static atomic_flag is_taken;
  return !atomic_flag_test_and_set(&is_taken);
}

void incident_end_process(void) {
  void (*callback)(void) = death_callback;
  death_callback = NULL;
  if (callback) callback();
  if (options.sleep_before_dying) {
    printer_text("Sleeping for %u second(s)\n", options.sleep_before_dying);
    raw_syscall(SYS_nanosleep, &(struct timespec){.tv_sec = options.sleep_before_dying}, NULL);
  }
  stop();
}

// The program's innermost position. An interceptor's own would stand for all its callers.
static uintptr_t place_of(const struct trace *trace) {
  for (size_t i = 0; i < trace->count; i++)
    if (!trace_is_runtime(trace->frames[i] - 1)) return trace->frames[i];
  return 0;
}

static bool is_repeated(uintptr_t place) {
  static uintptr_t *places;
  if (!places) places = (uintptr_t *)memory_map(MAX_PLACES * sizeof *places);
  for (size_t i = 0; places && place && i < MAX_PLACES; i++) {
    if (places[i] == place) return true;
    if (places[i]) continue;
    places[i] = place;
    break;
  }
  return false;
}

static bool is_wanted(const struct incident *incident) {
  if (incident->is_call && suppressions_cover_call(&incident->trace)) return false;
  return incident->is_fatal || !options.suppress_equal_pcs ||
         !is_repeated(place_of(&incident->trace));
}

static void keep_facts(const struct incident *incident) {
  text_format(latest.error, sizeof latest.error, "%s", incident->error);
  latest.pc = incident->trace.count ? incident->trace.frames[0] - 1 : 0;
  latest.bp = incident->bp;
  latest.sp = incident->sp;
  latest.address = incident->address;
  latest.bytes = incident->bytes;
  latest.type = incident->type;
}

bool incident_begin(struct incident *incident) {
  incident->saved_errno = errno;
  incident->is_fatal |= options.halt_on_error;
  // A fault or a signal's handler can strike inside the allocator, which a report needs.
  incident->is_fatal |= thread.lock_depth;
  while (thread.lock_depth) lock_release();
  printer_acquire();
  if (reporter == &thread) {
    printer_text("ReZZan: another error came up while this one was reported\n");
    stop();
  }
  if (!is_wanted(incident)) {
    printer_release();
    errno = incident->saved_errno;
    return false;
  }
  reporter = &thread;
  keep_facts(incident);
  if (incident->is_fatal) __sanitizer_acquire_crash_state();
  if (__asan_on_error) __asan_on_error();
  record = report_callback ? printer_record() : "";
  printer_opening(NULL);
  return true;
}

void incident_end(const struct incident *incident) {
  printer_thread_origins();
  printer_summary(incident->error, &incident->trace);
  symbolizer_stop();
  if (report_callback) report_callback(record);
  if (incident->is_fatal) incident_end_process();
  reporter = NULL;
  printer_release();
  errno = incident->saved_errno;
}

INTERFACE(void __sanitizer_set_death_callback(void (*callback)(void))) {
  death_callback = callback;
}

// Where the program's own calls of that go, in case another sanitizer's runtime has taken the name.
OPTIONAL void __real___sanitizer_set_death_callback(void (*callback)(void));
INTERFACE(void __wrap___sanitizer_set_death_callback(void (*callback)(void))) {
  death_callback = callback;
  if (__real___sanitizer_set_death_callback) __real___sanitizer_set_death_callback(callback);
}

INTERFACE(void __asan_set_death_callback(void (*callback)(void))) { death_callback = callback; }

INTERFACE(void __asan_set_error_report_callback(void (*callback)(const char *))) {
  report_callback = callback;
}

INTERFACE(int __asan_report_present(void)) { return *latest.error != '\0'; }
INTERFACE(const char *__asan_get_report_description(void)) { return latest.error; }
INTERFACE(void *__asan_get_report_pc(void)) { return (void *)latest.pc; }
INTERFACE(void *__asan_get_report_bp(void)) { return (void *)latest.bp; }
INTERFACE(void *__asan_get_report_sp(void)) { return (void *)latest.sp; }
INTERFACE(void *__asan_get_report_address(void)) { return (void *)latest.address; }
INTERFACE(int __asan_get_report_access_type(void)) { return latest.type == ACCESS_WRITE; }
INTERFACE(size_t __asan_get_report_access_size(void)) { return latest.bytes; }
