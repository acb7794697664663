#include "rewind/run/run.h"

#include <stdarg.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os/os.h"
#include "rewind/run/observe.h"

struct run run;
struct frame target_frame;

long run_bail(enum reason_code reason, const char *phrase, ...) {
  va_list arguments;
  va_start(arguments, phrase);
  text_vformat(run.phrase, sizeof run.phrase, phrase, arguments);
  va_end(arguments);
  run.reason = reason;
  return CALL_BAIL;
}

long run_finish(int wait_status) {
  run.status = wait_status;
  return CALL_FINISHED;
}

// The server takes a worker's exit for a bail, and only its death by a signal for a crash.
void run_abandon(enum reason_code reason, const char *phrase) {
  run_bail(reason, "%s", phrase);
  observe_bail(-1);
  os_exit(1);
}

void check_failed(const char *file, int line, const char *invariant) {
  char *report = run.seen->broken_invariant;
  text_format(report, sizeof run.seen->broken_invariant, "%s:%d: %s", file, line, invariant);
  os_exit(1);
}

long call_pass(const struct call *call) {
  const long *arg = call->arg;
  return raw_syscall6(call->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}
