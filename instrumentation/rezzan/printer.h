// The parts that all reports share, in ASan's layout.
//
//   printer_begin, then text, traces and objects as needed, printer_end
#pragma once

#include "rezzan/object.h"

// Prints the opening up to "ERROR: ReZZan: ". Only the first error is reported: other threads wait
// here for the end of the process.
void printer_begin(void);

__attribute__((format(printf, 1, 2))) void printer_text(const char *format, ...);

// The caller's stack. The runtime's frames are left out, or all but the one that the program
// called.
enum printer_entry { WITHOUT_ENTRY, WITH_ENTRY };
void printer_take_trace(struct trace *trace, enum printer_entry entry);

void printer_trace(const struct trace *trace);

// Says where `address` lies relative to the object, and for a block, who allocated and freed it.
void printer_object(uintptr_t address, const struct object *object);

// Prints the summary, with the first position of `trace` outside the runtime, and ends the process.
_Noreturn void printer_end(const char *error, const struct trace *trace);
