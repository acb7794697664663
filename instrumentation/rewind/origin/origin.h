// The origin: a copy of the target from before its first constructor. It never runs the target's
// code, so nothing that the target does can reach it, and every worker is a fork of it.
//
// It only starts, kills and reaps, as the server asks; include/worker_link.h has the protocol.
#pragma once

#include "control.h"

// It starts with all signals blocked, and `mask` is what its workers start with.
// It returns only in a child that is to be a plain run.
void origin_live(struct control *control, struct control_server *server, uint64_t mask);
