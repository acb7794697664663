// Reports for fatal signals, until the program installs handlers of its own.
#pragma once

void fault_init(void);

// Gives the calling thread a stack on which its own overflow can be reported, if that is wanted.
// The result is for fault_remove_stack.
void *fault_add_stack(void);
void fault_remove_stack(void *stack);
