// Which thread runs next. That is a function of the run's draws and of what the program does.
//
// In the fixed schedule, which the engine sees, threads take turns in the order of their creation.
// A turn lasts until the thread blocks, yields or has made many calls. Any other schedule chooses
// at random, and also ends turns either at random calls or a few instructions after a call. So it
// reaches races that have no system call in their window.
#pragma once

#include "rewind/threads/thread.h"

typedef bool thread_test(struct thread *thread);

void schedule_begin_run(void);

// Returns NULL if no thread can go on. The current one is chosen last.
struct thread *schedule_choose(thread_test *can_go_on);

// Whether the current thread's turn ends with this call.
bool schedule_switches_at_call(void);

// The current thread is about to resume. May set its trap flag, and count its steps.
void schedule_plan_steps(thread_test *can_go_on);

enum step { STEP_NOT_OURS, STEP_AGAIN, STEP_FREELY, STEP_ENDS_TURN };

// The trap flag has stopped the current thread at `rip`.
enum step schedule_count_step(uintptr_t rip);
void schedule_stop_stepping(void);
