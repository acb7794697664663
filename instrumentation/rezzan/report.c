#include "rezzan/report.h"

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/incident.h"
#include "rezzan/printer.h"

static bool may_recover;

void report_allow_recovery(void) { may_recover = true; }

// The frame pointer and stack pointer are the runtime's, close to the program's.
static bool begin(struct incident *incident, enum printer_entry entry) {
  printer_take_trace(&incident->trace, entry);
  incident->bp = (uintptr_t)__builtin_frame_address(0);
  incident->sp = (uintptr_t)incident;
  return incident_begin(incident);
}

static void report_range(struct incident *incident, uintptr_t start, enum printer_entry entry) {
  struct object object = object_hit_at(incident->address);
  incident->error = object.error;
  if (!begin(incident, entry)) return;
  const struct trace *trace = &incident->trace;
  printer_text("%s on address %p at pc %p bp %p sp %p\n%s of size %zu at %p thread %s\n",
               object.error, (void *)incident->address,
               (void *)(trace->count ? trace->frames[0] - 1 : 0), (void *)incident->bp,
               (void *)incident->sp, access_name(incident->type), incident->bytes, (void *)start,
               printer_own_thread());
  printer_trace(trace);
  printer_object(incident->address, &object);
  incident_end(incident);
}

void report_own_access(uintptr_t address, size_t bytes, uintptr_t forbidden,
                       enum access_type type) {
  struct incident incident = {
      .address = forbidden, .bytes = bytes, .type = type, .is_fatal = !may_recover};
  report_range(&incident, address, WITHOUT_ENTRY);
}

void report_access(const void *address, size_t bytes, size_t room, enum access_type type) {
  struct incident incident = {
      .address = (uintptr_t)address + room, .bytes = bytes, .type = type, .is_call = true};
  report_range(&incident, (uintptr_t)address, WITH_ENTRY);
}

// Reports a call that got bad arguments. Pointers that are 0 are not described.
__attribute__((format(printf, 3, 4))) static void report_call(struct incident *incident,
                                                              uintptr_t other, const char *format,
                                                              ...) {
  struct object objects[] = {object_around(incident->address), object_around(other)};
  if (!begin(incident, WITH_ENTRY)) return;
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  text_vformat(text, sizeof text, format, arguments);
  va_end(arguments);
  printer_text("%s in thread %s\n", text, printer_own_thread());
  printer_trace(&incident->trace);
  printer_object(incident->address, &objects[0]);
  printer_object(other, &objects[1]);
  incident_end(incident);
}

#define INCIDENT(...) (&(struct incident){.error = __VA_ARGS__})

void report_overlap(const char *function, const void *to, size_t to_bytes, const void *from,
                    size_t from_bytes) {
  char error[64];
  text_format(error, sizeof error, "%s-param-overlap", function);
  report_call(INCIDENT(error, .address = (uintptr_t)to, .is_call = true), (uintptr_t)from,
              "%s: memory ranges [%p,%p) and [%p, %p) overlap", error, to,
              (const void *)((const char *)to + to_bytes), from,
              (const void *)((const char *)from + from_bytes));
}

void report_negative_size(uintptr_t address, size_t bytes) {
  report_call(INCIDENT("negative-size-param", .address = address, .is_call = true), 0,
              "negative-size-param: (size=%ld)", (long)bytes);
}

void report_bad_free(uintptr_t address) {
  struct heap_block block;
  if (heap_block_at(address, &block))
    report_call(INCIDENT("double-free", .address = address), 0, "attempting double-free on %p",
                (void *)address);
  else
    report_call(INCIDENT("bad-free", .address = address), 0,
                "attempting free on address which was not malloc()-ed: %p", (void *)address);
}

void report_mismatched_free(uintptr_t block, enum heap_family allocated, enum heap_family freed) {
  static const char allocators[][16] = {"malloc", "operator new", "operator new []", "?"};
  static const char releasers[][20] = {"free", "operator delete", "operator delete []"};
  report_call(INCIDENT("alloc-dealloc-mismatch", .address = block), 0,
              "alloc-dealloc-mismatch (%s vs %s) on %p", allocators[allocated], releasers[freed],
              (void *)block);
}

static void describe_type(char *text, size_t capacity, size_t bytes, size_t alignment) {
  text_format(text, capacity, alignment ? "%zu bytes aligned to %zu" : "%zu bytes, default-aligned",
              bytes, alignment);
}

void report_mismatched_type(const struct heap_block *block, size_t bytes, size_t alignment) {
  char allocated[64], deleted[64];
  describe_type(allocated, sizeof allocated, block->bytes, block->alignment);
  describe_type(deleted, sizeof deleted, bytes, alignment);
  report_call(INCIDENT("new-delete-type-mismatch", .address = block->begin), 0,
              "new-delete-type-mismatch on %p (allocated as %s; deleted as %s)",
              (void *)block->begin, allocated, deleted);
}

void report_mismatched_free_size(const struct heap_block *block, size_t bytes) {
  report_call(INCIDENT("free-size-mismatch", .address = block->begin), 0,
              "free-size-mismatch on %p (allocated with %zu bytes; freed with %zu)",
              (void *)block->begin, block->bytes, bytes);
}

void report_bad_size_query(const char *function, uintptr_t address) {
  char error[64];
  text_format(error, sizeof error, "bad-%s", function);
  report_call(INCIDENT(error, .address = address), 0, "%s of %p, which is no live block,", function,
              (void *)address);
}

void report_bad_annotation(uintptr_t first, uintptr_t end, uintptr_t old_middle, uintptr_t middle) {
  report_call(INCIDENT("bad-__sanitizer_annotate_contiguous_container", .address = first), 0,
              "the used part of container [%p,%p) cannot move from %p to %p", (void *)first,
              (void *)end, (void *)old_middle, (void *)middle);
}

void report_bad_request(const char *error, size_t first, size_t second) {
  report_call(INCIDENT(error, .is_fatal = true), 0, "%s: the arguments are %zu and %zu", error,
              first, second);
  __builtin_trap();
}

void report_failed_allocation(size_t bytes) {
  size_t limit =
      options.max_allocation_size_mb ? (size_t)options.max_allocation_size_mb << 20 : 1UL << 40;
  const char *error = bytes > limit ? "allocation-size-too-big" : "out-of-memory";
  report_call(INCIDENT(error, .is_fatal = true), 0, "%s: cannot allocate 0x%zx bytes", error,
              bytes);
  __builtin_trap();
}
