// A harness's own persistent loop: one child runs input after input, and stops itself between them.
#pragma once

#include "server/server.h"

struct result loop_answer(struct server *server);

// While profiling: measures the loop's speed, and whether earlier inputs change what it does.
void loop_try_input(struct server *server);
