// The parts that all reports share, in ASan's layout.
//
//   printer_acquire; text, traces and objects as needed; printer_release
//
// One thread at a time holds the printer, and with it the symbolizer and the suppressions. A fatal
// report never gives it back, so other threads wait for the end of the process. The holder may
// allocate, so nobody asks for the printer while holding the runtime's lock.
#pragma once

#include "rezzan/object.h"

void printer_acquire(void);
void printer_release(void);

// Like printer_release, for callers that will soon need the symbolizer again.
void printer_pause(void);

__attribute__((format(printf, 1, 2))) void printer_text(const char *format, ...);

// From now on, keeps a copy of all text. The result is valid until the next call.
const char *printer_record(void);

// The caller's stack. The runtime's frames are left out, or all but the one that the program
// called.
enum printer_entry { WITHOUT_ENTRY, WITH_ENTRY };
void printer_take_trace(struct trace *trace, enum printer_entry entry);

void printer_trace(const struct trace *trace);
void printer_kept_trace(trace_id id);

// "T1 (name)" for the calling thread. Valid while the printer is held.
const char *printer_own_thread(void);

// Says where each thread that has been mentioned was created.
void printer_thread_origins(void);

// Says where `address` lies relative to the object, and for a block, who allocated and freed it.
void printer_object(uintptr_t address, const struct object *object);

// The opening of a report up to "ERROR: TOOL: ". NULL stands for ReZZan.
void printer_opening(const char *tool);

// The closing line, with the first position of `trace` outside the runtime unless that is NULL.
void printer_summary(const char *error, const struct trace *trace);
