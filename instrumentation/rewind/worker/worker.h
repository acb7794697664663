// The worker: a fork of the origin that runs the target's whole life under the gate. It takes a
// snapshot where the input begins to matter, then runs an input, rewinds, and runs the next.
#pragma once

#include <stdnoreturn.h>

#include "control.h"

// In the new process, on the runtime's stack. The target goes on where the loader called us.
noreturn void worker_live(struct control *control, struct control_server *server,
                          enum link_role role);
