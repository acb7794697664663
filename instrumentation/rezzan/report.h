// One function for each error. Those that interceptors need are in access.h.
//
// Unless marked, they return with halt_on_error=0. Callers do not hold the runtime's lock.
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "rezzan/access.h"
#include "rezzan/heap.h"

// From now on, instrumented code may go on after a bad access: some was built for that.
void report_allow_recovery(void);

// An access by instrumented code, whose first forbidden byte is at `forbidden`.
void report_own_access(uintptr_t address, size_t bytes, uintptr_t forbidden, enum access_type type);

void report_negative_size(uintptr_t address, size_t bytes);

// A double free, or a pointer that is no block.
void report_bad_free(uintptr_t address);

void report_mismatched_free(uintptr_t block, enum heap_family allocated, enum heap_family freed);
void report_mismatched_free_size(const struct heap_block *block, size_t bytes);

// What operator delete was told. An alignment of 0 stands for the operators that take none.
void report_mismatched_type(const struct heap_block *block, size_t bytes, size_t alignment);

// `function` asked for the size of something that is no live block.
void report_bad_size_query(const char *function, uintptr_t address);

void report_bad_annotation(uintptr_t begin, uintptr_t end, uintptr_t old_middle, uintptr_t middle);

// An allocation whose two arguments make no sense together, such as calloc-overflow.
_Noreturn void report_bad_request(const char *error, size_t first, size_t second);

_Noreturn void report_failed_allocation(size_t bytes);
_Noreturn void report_signal(const siginfo_t *info, const ucontext_t *context);
