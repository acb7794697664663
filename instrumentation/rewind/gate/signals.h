// The target's signal actions, mask and alternate stack.
//
// The kernel runs every handler through signals_route, which holds it back while the gate is busy.
// SIGSYS carries traps, and SIGSEGV and SIGBUS carry the gate's EFAULTs, so the kernel never blocks
// those three; only the target's view of its mask does.
#pragma once

#include <signal.h>
#include <stdnoreturn.h>
#include <ucontext.h>

#include "base/call.h"

void signals_start(void);
void signals_checkpoint(void);
void signals_rewind(void);

// The target is about to make this call itself.
void signals_note_direct_call(const struct call *call);

long signals_action(const struct call *call);
long signals_mask(const struct call *call);
long signals_return(const struct call *call);
long signals_alternate_stack(const struct call *call);
// kill, tkill, tgkill, and the two that queue a value.
long signals_send(const struct call *call);

// Called from switch.S. The first returns the target's handler, or NULL to return from the signal.
void *signals_route(int number, siginfo_t *info, ucontext_t *context);
noreturn void signals_resume_and_deliver(void);
