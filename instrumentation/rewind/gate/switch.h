// The ways between the target's code and the gate's. They are in switch.S.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "rewind/run/frame.h"

#pragma GCC visibility push(hidden)

// True from the moment that target_frame is taken until the target has its registers back.
extern volatile bool gate_is_inside;
// Signals that arrived inside the gate, and wait blocked for the target to resume.
extern volatile uint64_t gate_deferred_signals;

// Where stubs jump, with the address after the `syscall` in rcx. It leads on to gate_route.
void gate_entry(void);
extern void (*gate_route)(void);
// The routes: into the gate, which calls gate_dispatch; or to the original `syscall`.
void gate_call(void);
void gate_bypass(void);

// Resumes the target, and returns what gate_stop is given.
long gate_enter_target(void);

// For a signal context with target_frame already taken: calls the function in rdi, then resumes.
void gate_run_function(void);

// Gives the target the registers in target_frame. Signals are deferred up to gate_resume_jump.
noreturn void gate_resume(void);
void gate_resume_jump(void);

// Addresses to resume at. The first makes the call in the target's own context, where it can block
// and be interrupted as usual, then goes on at rcx.
void gate_direct_call(void);
void gate_direct_return(void);  // Where its `syscall` returns to.
void gate_signal_return(void);

// The kernel's handler for every signal that the target handles. Calls signals_route.
void gate_signal_entry(void);

// A fault in host_copy's one instruction goes on after it.
void gate_copy_instruction(void);
void gate_copy_end(void);

// Called from switch.S.
void gate_dispatch(void);

#pragma GCC visibility pop
