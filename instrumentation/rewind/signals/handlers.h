// Entering and leaving the target's signal handlers, with the frames that Linux builds on x86-64.
#pragma once

#include <ucontext.h>

#include "rewind/signals/signals.h"

// The processor's account of the fault that is about to be forced, which frames pass on.
void handlers_note_fault(const mcontext_t *machine);

// Makes the current thread start with the handlers of the signals that are due. If its call has
// returned one of the ERESTART errors, `call_number` is that call's. Returns 0 or a verdict.
long handlers_enter(long call_number);

// rt_sigreturn.
long handlers_leave(void);

// sigaltstack, on the runtime's copies of its arguments. Either may be NULL.
long handlers_exchange_stack(const stack_t *given, stack_t *before);
