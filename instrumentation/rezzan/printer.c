#include "rezzan/printer.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rezzan/fatal.h"
#include "rezzan/file.h"
#include "rezzan/interpose.h"
#include "rezzan/layout.h"
#include "rezzan/output.h"
#include "rezzan/thread.h"

enum { LINE_BYTES = 3072, RECORD_BYTES = 1 << 20, NAME_BYTES = 16 };

// The pid of the holder's process, so that a child of fork does not wait for its parent's thread.
static _Atomic int held_in;
static const struct thread *_Atomic holder;
static size_t depth;

static char *record;
static size_t recorded;

void printer_kept_trace(trace_id id) {
  struct trace trace;
  if (trace_get(id, &trace))
    printer_trace(&trace);
  else
    printer_text("    <not recorded>\n\n");
}

static uint32_t mentioned[16];
static size_t mentioned_count;

void printer_acquire(void) {
  if (holder != &thread) {
    int pid = raw_syscall(SYS_getpid);
    while (atomic_exchange(&held_in, pid) == pid)
      raw_syscall(SYS_futex, &held_in, FUTEX_WAIT_PRIVATE, pid, NULL);
    holder = &thread;
    depth = mentioned_count = 0;
  }
  depth++;
}

void printer_pause(void) {
  CHECK(holder == &thread, "only its holder gives the printer back");
  if (--depth) return;
  holder = NULL;
  held_in = 0;
  raw_syscall(SYS_futex, &held_in, FUTEX_WAKE_PRIVATE, 1);
}

// A program that waits for all its children would wait for the symbolizer.
void printer_release(void) {
  if (depth == 1) symbolizer_stop();
  printer_pause();
}

const char *printer_record(void) {
  if (!record) record = (char *)memory_map(RECORD_BYTES);
  recorded = 0;
  return record ?: "";
}

void printer_text(const char *format, ...) {
  char text[LINE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  size_t length = text_vformat(text, sizeof text, format, arguments);
  va_end(arguments);
  output_write(text, length);
  if (record) recorded += text_format(record + recorded, RECORD_BYTES - recorded, "%s", text);
}

__attribute__((noinline)) void printer_take_trace(struct trace *trace, enum printer_entry entry) {
  thread_refresh();
  trace->thread = thread.number;
  trace->count = 0;
  if (!options.fast_unwind_on_fatal) trace_unwind(trace);
  if (!trace->count) trace_follow(trace, (uintptr_t)__builtin_frame_address(0), TRACE_MAX_FRAMES);
  trace_drop_runtime(trace, entry == WITH_ENTRY);
}

void printer_trace(const struct trace *trace) {
  char token[LINE_BYTES / 2] = "";
  size_t number = 0, token_bytes = 0;
  for (size_t i = 0; i < trace->count; i++) {
    uintptr_t pc = trace->frames[i] - 1;  // Inside the call.
    struct symbol symbols[SYMBOLIZER_MAX_INLINED];
    size_t count = symbolizer_lookup(pc, symbols);
    for (size_t j = 0; j < count; j++, number++) {
      char line[LINE_BYTES - 1];
      layout_frame(line, sizeof line, options.stack_trace_format, number, pc, &symbols[j]);
      printer_text("%s\n", line);
      if (number < options.dedup_token_length)
        token_bytes += text_format(token + token_bytes, sizeof token - token_bytes, "%s%s",
                                   number ? "--" : "", symbols[j].function ?: "");
    }
  }
  printer_text("\n");
  if (token_bytes) printer_text("DEDUP_TOKEN: %s\n", token);
}

static uint32_t mention(uint32_t number) {
  size_t i = 0;
  while (i < mentioned_count && mentioned[i] != number) i++;
  if (i == mentioned_count && i < COUNT_OF(mentioned)) mentioned[mentioned_count++] = number;
  return number;
}

const char *printer_own_thread(void) {
  static char text[2 * NAME_BYTES];
  char name[NAME_BYTES] = "";
  raw_syscall(SYS_prctl, PR_GET_NAME, name);
  // A thread starts with the program's name, which is cut to fit.
  const char *rest = string_after(file_program_name(), name);
  bool is_named = thread.number && (!rest || (*rest && string_length(name) < NAME_BYTES - 1));
  text_format(text, sizeof text, is_named ? "T%u (%s)" : "T%u", mention(thread.number), name);
  return text;
}

void printer_thread_origins(void) {
  for (size_t i = 0; i < mentioned_count; i++) {
    struct trace trace;
    if (!trace_get(thread_origin(mentioned[i]), &trace)) continue;
    printer_text("Thread T%u created by T%u here:\n", mentioned[i], mention(trace.thread));
    printer_trace(&trace);
  }
}

static void print_history(const char *event, trace_id id) {
  struct trace trace;
  if (!trace_get(id, &trace)) return;
  printer_text("%s by thread T%u here:\n", event, mention(trace.thread));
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

static const char *tool_name(void) {
  return options.report_as_asan ? "AddressSanitizer" : "ReZZan";
}

void printer_opening(const char *tool) {
  printer_text(
      "=================================================================\n==%ld==ERROR: %s: ",
      raw_syscall(SYS_getpid), tool ?: tool_name());
}

// The program may define this itself.
INTERFACE(void __sanitizer_report_error_summary(const char *summary)) {
  printer_acquire();
  printer_text("%s\n", summary);
  printer_pause();
}

static void describe_position(char *text, size_t capacity, const struct trace *trace) {
  size_t first = 0;
  while (first + 1 < trace->count && trace_is_runtime(trace->frames[first] - 1)) first++;
  struct symbol symbols[SYMBOLIZER_MAX_INLINED];
  symbolizer_lookup(trace->count ? trace->frames[first] - 1 : 0, symbols);
  layout_frame(text, capacity, symbols[0].function ? " %L %F" : " %L", 0, 0, symbols);
}

void printer_summary(const char *error, const struct trace *trace) {
  char line[LINE_BYTES - 1];
  size_t used = text_format(line, sizeof line, "SUMMARY: %s: %s", tool_name(), error);
  if (trace) describe_position(line + used, sizeof line - used, trace);
  if (symbolizer_is_missing())
    printer_text(
        "hint: for names and lines, install llvm-symbolizer or correct external_symbolizer_path\n");
  if (options.print_summary) __sanitizer_report_error_summary(line);
}
