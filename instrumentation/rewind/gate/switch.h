// The ways between the target's code and the gate's. They are in switch.S.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

#include "rewind/run/frame.h"

#pragma GCC visibility push(hidden)

// True from the moment that target_frame is taken until the target has its registers back.
extern volatile bool gate_is_inside;

// Where stubs jump, with the address after the `syscall` in rcx. It leads on to gate_route.
void gate_entry(void);
extern void (*gate_route)(void);
// The routes: into the gate, which calls gate_dispatch; or to the original `syscall`.
void gate_call(void);
void gate_bypass(void);

// Resumes the target, and returns what gate_stop is given.
long gate_enter_target(void);

// For a signal context with target_frame already taken: calls the function in rdi, follows its
// verdict, and resumes.
void gate_run_function(void);

// Gives the target the registers in target_frame. Its last instruction is gate_resume_jump.
noreturn void gate_resume(void);
void gate_resume_jump(void);

// An address to resume at. It makes the call in the target's own context, then goes on at rcx.
void gate_direct_call(void);

// The way back from a signal that the kernel has delivered.
void gate_signal_return(void);

// A fault in host_copy's one instruction goes on after it.
void gate_copy_instruction(void);
void gate_copy_end(void);

// Called from switch.S.
void gate_dispatch(void);
void gate_follow(long verdict);  // Of the scheduler; 0 goes on.

#pragma GCC visibility pop
