#include "core/outcome.h"

#include <stdarg.h>

#include "base/bytes.h"
#include "base/text.h"
#include "vfs.h"

enum vfs_phase vfs_phase;
bool has_read_input;
bool has_reached_kernel;
const struct call *current_call;

static void *way_out[5];
static volatile long early_result;
static enum reason_code reason_code;
static char reason[CONTROL_REASON_BYTES];

// The frame holds the caller's registers, so it has to outlast the handler.
__attribute__((noinline, disable_tail_calls)) long outcome_of(call_handler *handler,
                                                              const struct call *call) {
  has_reached_kernel = false;
  current_call = call;
  if (__builtin_setjmp(way_out)) return early_result;
  return handler(call);
}

long outcome_of_nested(call_handler *handler, const struct call *call) {
  void *outer[COUNT_OF(way_out)];
  bytes_copy(outer, way_out, sizeof outer);
  const struct call *outer_call = current_call;
  long result = outcome_of(handler, call);
  current_call = outer_call;
  bytes_copy(way_out, outer, sizeof outer);
  return result;
}

__attribute__((noinline)) void leave_with(long result) {
  early_result = result;
  __builtin_longjmp(way_out, 1);
}

void fail(int error) { leave_with(-error); }

void leave_for_input(void) { leave_with(CALL_NEEDS_INPUT); }

void bail(enum reason_code code, const char *format, ...) {
  reason_code = code;
  va_list arguments;
  va_start(arguments, format);
  text_vformat(reason, sizeof reason, format, arguments);
  va_end(arguments);
  leave_with(CALL_BAIL);
}

enum reason_code vfs_bail_code(void) { return reason_code; }
const char *vfs_bail_reason(void) { return reason; }

bool vfs_reached_kernel(void) { return has_reached_kernel; }

bool vfs_has_read_input(void) { return has_read_input; }
