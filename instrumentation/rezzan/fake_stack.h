// Frames that outlive their function, so that a use after its return meets tokens.
//
// Each thread has a ring of slots for each power of two. A function that is given a slot keeps its
// room on the real stack, its home, unused but for one word that points to the slot. The slot's
// last word points back while the function runs, and is zero afterwards.
//
// Nothing is told of a frame that longjmp or an exception leaves. Its slot is taken back once its
// home lies below the stack pointer and has been overwritten.
//
// A signal handler may take and give up slots between any two instructions. Coroutines get none:
// their homes could move or vanish.
#pragma once

#include "rezzan/memory.h"

// Comes after the options are read.
void fake_stack_init(void);

bool fake_stack_has(uintptr_t address);

// The start of the slot that holds `address`, if its function has returned; otherwise 0.
uintptr_t fake_stack_returned_frame(uintptr_t address);

// Visits the slots of all running functions, in every thread.
void fake_stack_visit(void (*visit)(struct range));
