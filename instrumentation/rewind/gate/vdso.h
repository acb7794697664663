// The vDSO would show the machine's time and draw the kernel's random bytes. In a worker its
// functions lead to the gate, as the system calls that they stand for.
#pragma once

#include <stdbool.h>

#include "rewind/run/frame.h"

#pragma GCC visibility push(hidden)

// Returns false if the system does not allow it.
bool vdso_patch(void);

// In vdso_calls.S.
void vdso_clock_gettime(void);
void vdso_clock_getres(void);
void vdso_gettimeofday(void);
void vdso_time(void);
void vdso_getrandom(void);
void vdso_return(void);

#pragma GCC visibility pop

// Whether the call in the gate is one of these, which no seccomp filter would have seen.
static inline bool vdso_made_call(void) { return target_frame.rip == (long)vdso_return; }
