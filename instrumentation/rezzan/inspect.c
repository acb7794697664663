// The functions of ASan's interface that describe addresses and code.

#include <dlfcn.h>

#include "base/bytes.h"
#include "base/text.h"
#include "rezzan/interpose.h"
#include "rezzan/layout.h"
#include "rezzan/printer.h"
#include "rezzan/report.h"
#include "rezzan/thread.h"

INTERFACE(void __sanitizer_print_stack_trace(void)) {
  struct trace trace;
  printer_take_trace(&trace, WITHOUT_ENTRY);
  printer_acquire();
  printer_trace(&trace);
  printer_release();
}

INTERFACE(void __asan_describe_address(void *pointer)) {
  struct object object = object_around((uintptr_t)pointer);
  printer_acquire();
  if (object.place == OBJECT_UNKNOWN) printer_text("Address %p is in no known object\n", pointer);
  printer_object((uintptr_t)pointer, &object);
  printer_thread_origins();
  printer_release();
}

// A variable's description starts with its name in quotes.
static void copy_name(const struct object *object, char *name, size_t capacity) {
  const char *text = object->name ?: "";
  int length = string_length(text);
  if (object->place == OBJECT_STACK) {
    text = string_after(text, "'") ?: "";
    for (length = 0; text[length] && text[length] != '\'';) length++;
  }
  text_format(name, capacity, "%.*s", length, text);
}

INTERFACE(const char *__asan_locate_address(void *pointer, char *name, size_t capacity,
                                            void **begin, size_t *bytes)) {
  struct object object = object_around((uintptr_t)pointer);
  if (name && capacity) copy_name(&object, name, capacity);
  if (begin) *begin = (void *)object.begin;
  if (bytes) *bytes = object.bytes;
  if (object.place == OBJECT_HEAP) return "heap";
  if (object.place == OBJECT_GLOBAL) return "global";
  return object.place == OBJECT_STACK || thread_stack_of((uintptr_t)pointer).end ? "stack"
                                                                                 : "heap-invalid";
}

static size_t copy_trace(trace_id id, void **frames, size_t capacity, int *thread_number) {
  struct trace trace;
  if (!trace_get(id, &trace)) return 0;
  if (thread_number) *thread_number = trace.thread;
  size_t count = frames ? min_size(capacity, trace.count) : 0;
  for (size_t i = 0; i < count; i++) frames[i] = (void *)(trace.frames[i] - 1);
  return count;
}

INTERFACE(size_t __asan_get_alloc_stack(void *pointer, void **frames, size_t capacity,
                                        int *thread_number)) {
  struct heap_block block;
  if (!heap_block_near((uintptr_t)pointer, &block)) return 0;
  return copy_trace(block.allocated, frames, capacity, thread_number);
}

INTERFACE(size_t __asan_get_free_stack(void *pointer, void **frames, size_t capacity,
                                       int *thread_number)) {
  struct heap_block block;
  if (!heap_block_near((uintptr_t)pointer, &block) || !block.is_freed) return 0;
  return copy_trace(block.freed, frames, capacity, thread_number);
}

// One string for each inlined function, and then an empty one. `pc` is a return address.
INTERFACE(void __sanitizer_symbolize_pc(void *pc, const char *format, char *text,
                                        size_t capacity)) {
  if (!capacity) return;
  printer_acquire();
  struct symbol symbols[SYMBOLIZER_MAX_INLINED];
  size_t count = symbolizer_lookup((uintptr_t)pc - 1, symbols), used = 0;
  for (size_t i = 0; i < count && used + 1 < capacity; i++)
    used +=
        layout_frame(text + used, capacity - used, format, i, (uintptr_t)pc - 1, &symbols[i]) + 1;
  text[min_size(used, capacity - 1)] = '\0';
  printer_pause();
}

INTERFACE(void __sanitizer_symbolize_global(void *pointer, const char *format, char *text,
                                            size_t capacity)) {
  if (!capacity) return;
  printer_acquire();
  struct symbol symbol = symbolizer_locate((uintptr_t)pointer);
  struct object object = object_around((uintptr_t)pointer);
  char place[1024];
  Dl_info info;
  if (object.place == OBJECT_GLOBAL) {
    symbol.function = object.name;
    text_format(place, sizeof place, "%s", object.location);
    symbolizer_split_place(place, &symbol);
  } else if (REAL(dladdr)(pointer, &info)) {
    symbol.function = info.dli_sname;
  }
  size_t used = layout_frame(text, capacity, symbol.function ? format : "", 0, 0, &symbol);
  text[min_size(used + 1, capacity - 1)] = '\0';
  printer_pause();
}

INTERFACE(int __sanitizer_get_module_and_offset_for_pc(void *pc, char *path, size_t capacity,
                                                       void **offset)) {
  printer_acquire();
  struct symbol symbol = symbolizer_locate((uintptr_t)pc);
  if (symbol.module && path && capacity) text_format(path, capacity, "%s", symbol.module);
  if (symbol.module && offset) *offset = (void *)symbol.offset;
  printer_pause();
  return symbol.module != NULL;
}

// There is no shadow. A scale of 0 says so.
INTERFACE(void __asan_get_shadow_mapping(size_t *scale, size_t *offset)) {
  if (scale) *scale = 0;
  if (offset) *offset = 0;
}

// The program is about to lose its right to open files, so a report's needs are met now.
INTERFACE(void __sanitizer_sandbox_on_notify(void *arguments)) {
  (void)arguments;
  struct trace trace;
  struct symbol symbols[SYMBOLIZER_MAX_INLINED];
  printer_take_trace(&trace, WITHOUT_ENTRY);
  printer_acquire();
  symbolizer_lookup((uintptr_t)__builtin_return_address(0), symbols);
  printer_pause();
}
