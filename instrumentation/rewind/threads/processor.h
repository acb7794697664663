// The registers that the gate leaves in the processor: the floating-point and vector units, and the
// bases of FS and GS.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TRAP_FLAG = 0x100 };
enum { UNITS_ALIGNMENT = 64, UNITS_MOST_BYTES = 4096 };

// Returns false if the processor has no XSAVE.
bool processor_start(void);

// The size of an area, a multiple of UNITS_ALIGNMENT; and the components that it holds.
size_t units_bytes(void);
uint64_t units_components(void);

// An area is in XSAVE's standard format, and all zero before its first use.
void units_save(void *area);
void units_load(const void *area);

// Whether units_load would take an area that the target has had its hands on.
bool units_are_valid(const void *area);

// Gives the units the state in which a signal's handler finds them.
void units_reset(void);

void bases_read(uintptr_t *fs, uintptr_t *gs);
void bases_write(uintptr_t fs, uintptr_t gs);
