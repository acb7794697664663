// The stock persistent loop: one child runs input after input and stops itself between them.
#pragma once

// Sends the engine the child's pid, and returns the status to send next.
int loop_answer(void);

// While profiling: measures the loop's speed, and whether earlier inputs change what it does.
void loop_try_input(void);

void loop_stop(void);
