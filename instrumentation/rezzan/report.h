// One function for each error. Those that interceptors need are in access.h.
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "rezzan/access.h"
#include "rezzan/heap.h"

// An access by instrumented code, whose first forbidden byte is at `forbidden`.
_Noreturn void report_own_access(uintptr_t address, size_t bytes, uintptr_t forbidden,
                                 enum access_type type);

_Noreturn void report_negative_size(uintptr_t address, size_t bytes);

// A double free, or a pointer that is no block.
_Noreturn void report_bad_free(uintptr_t address);

_Noreturn void report_mismatched_free(uintptr_t block, enum heap_family allocated,
                                      enum heap_family freed);
_Noreturn void report_mismatched_size(uintptr_t block, size_t allocated, size_t deleted);
_Noreturn void report_bad_usable_size(uintptr_t address);
_Noreturn void report_failed_allocation(size_t bytes);
_Noreturn void report_signal(const siginfo_t *info, const ucontext_t *context);
