#include "rezzan/printer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/symbolizer.h"
#include "rezzan/thread.h"

static int output = 2;
static struct thread *_Atomic reporter;

static const char *tool_name(void) {
  return options.report_as_asan ? "AddressSanitizer" : "ReZZan";
}

void printer_text(const char *format, ...) {
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  size_t length = text_vformat(text, sizeof text, format, arguments);
  va_end(arguments);
  for (size_t done = 0; done < length;) {
    long wrote = raw_syscall(SYS_write, output, text + done, length - done);
    if (wrote <= 0 && wrote != -EINTR) return;
    if (wrote > 0) done += wrote;
  }
}

static void open_output(void) {
  if (string_equal(options.log_path, "stderr")) return;
  char path[PATH_MAX];
  text_format(path, sizeof path, "%s.%ld", options.log_path, raw_syscall(SYS_getpid));
  long descriptor =
      string_equal(options.log_path, "stdout")
          ? 1
          : raw_syscall(SYS_open, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor >= 0)
    output = descriptor;
  else
    printer_text("ReZZan: cannot open log_path '%s' (errno %ld), so the report follows here\n",
                 path, -descriptor);
}

_Noreturn static void end_process(void) {
  symbolizer_stop();
  if (!options.abort_on_error) raw_syscall(SYS_exit_group, options.exitcode);
  if (options.handle_abort) REAL(signal)(SIGABRT, SIG_DFL);
  abort();
}

void printer_begin(void) {
  // The reporting thread may need the allocator.
  while (thread.lock_depth) lock_release();
  struct thread *first = NULL;
  if (!atomic_compare_exchange_strong(&reporter, &first, &thread)) {
    while (first != &thread) raw_syscall(SYS_pause);
    printer_text("%s: another error came up while this one was reported\n", tool_name());
    REAL(signal)(SIGABRT, SIG_DFL);
    end_process();
  }
  open_output();
  printer_text(
      "=================================================================\n==%ld==ERROR: %s: ",
      raw_syscall(SYS_getpid), tool_name());
}

__attribute__((noinline)) void printer_take_trace(struct trace *trace, enum printer_entry entry) {
  trace->thread = thread.number;
  trace->count = 0;
  if (!options.fast_unwind_on_fatal) trace_unwind(trace);
  if (!trace->count) trace_follow(trace, (uintptr_t)__builtin_frame_address(0), TRACE_MAX_FRAMES);
  size_t skipped = 0;
  while (skipped < trace->count && trace_is_runtime(trace->frames[skipped] - 1)) skipped++;
  if (entry == WITH_ENTRY && skipped) skipped--;
  trace->count -= skipped;
  bytes_copy(trace->frames, trace->frames + skipped, trace->count * sizeof(uintptr_t));
}

static void print_position(const struct symbol *symbol) {
  if (symbol->source)
    printer_text("%s", symbol->source);
  else if (symbol->module)
    printer_text("(%s+0x%lx)", symbol->module, symbol->offset);
  else
    printer_text("(<unknown module>)");
}

void printer_trace(const struct trace *trace) {
  size_t number = 0;
  for (size_t i = 0; i < trace->count; i++) {
    uintptr_t pc = trace->frames[i] - 1;  // Inside the call.
    struct symbol symbols[SYMBOLIZER_MAX_INLINED];
    size_t count = symbolizer_lookup(pc, symbols);
    // What is inlined into the runtime's functions is of no use to the reader.
    for (size_t j = trace_is_runtime(pc) ? count - 1 : 0; j < count; j++) {
      printer_text("    #%zu 0x%lx ", number++, pc);
      if (symbols[j].function) printer_text("in %.*s", 2000, symbols[j].function);
      printer_text(" ");
      print_position(&symbols[j]);
      printer_text("\n");
    }
  }
  printer_text("\n");
}

static void print_history(const char *event, trace_id id) {
  struct trace trace;
  if (!trace_get(id, &trace)) return;
  printer_text("%s by thread T%u here:\n", event, trace.thread);
  printer_trace(&trace);
}

void printer_object(uintptr_t address, const struct object *object) {
  if (object->place == OBJECT_UNKNOWN) return;
  uintptr_t begin = object->begin, end = begin + object->bytes;
  const char *side = address < begin ? "to the left of"
                     : address < end ? "inside of"
                                     : "to the right of";
  size_t distance = address < begin ? begin - address : address - (address < end ? begin : end);
  printer_text("%p is located %zu bytes %s ", (void *)address, distance, side);
  if (object->place == OBJECT_GLOBAL) {
    printer_text("global variable '%s' defined in '%s' (%p) of size %zu\n", object->name,
                 object->location, (void *)begin, object->bytes);
    return;
  }
  printer_text("%zu-byte region [%p,%p)\n", object->bytes, (void *)begin, (void *)end);
  if (object->place == OBJECT_STACK) {
    printer_text("The region is on the stack, %s%s\n",
                 object->name ? "in variable " : "in an array", object->name ? object->name : "");
  } else if (object->block.is_freed) {
    print_history("freed", object->block.freed);
    print_history("previously allocated", object->block.allocated);
  } else {
    print_history("allocated", object->block.allocated);
  }
}

void printer_end(const char *error, const struct trace *trace) {
  size_t first = 0;
  while (first + 1 < trace->count && trace_is_runtime(trace->frames[first] - 1)) first++;
  struct symbol symbols[SYMBOLIZER_MAX_INLINED];
  symbolizer_lookup(trace->count ? trace->frames[first] - 1 : 0, symbols);
  if (symbolizer_is_missing())
    printer_text(
        "hint: for names and lines, install llvm-symbolizer or correct external_symbolizer_path\n");
  printer_text("SUMMARY: %s: %s ", tool_name(), error);
  print_position(&symbols[0]);
  if (symbols[0].function) printer_text(" in %.*s", 2000, symbols[0].function);
  printer_text("\n");
  end_process();
}
