// The backstop for a thread that computes for long, or spins without a call.
//
// Once a worker has met a second thread or a timer, the kernel interrupts it every few milliseconds
// of processor time. Where a tick lands is chance. So it changes nothing until a run has been busy
// for a whole interval, and it ends a turn only if the thread seems to wait for another, or has had
// the processor for very long.
#pragma once

#include <signal.h>
#include <stdbool.h>

enum { TICK_SIGNAL = SIGVTALRM };

// Returns false if the kernel refuses.
bool tick_start(void);

// From the signal's handler. The tick is pending until tick_pass_time.
void tick_arrive(void);
bool tick_is_pending(void);

// The run has begun, or been idle.
void tick_forget(void);
void tick_note_switch(void);

// The tick has interrupted the target, whose registers are in target_frame.
void tick_sample_registers(void);

// Lets timers expire and timeouts pass. Returns 0 or a verdict.
long tick_pass_time(void);

bool tick_ends_turn(void);
