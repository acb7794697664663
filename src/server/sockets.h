// Targets whose input is a socket's peer. A plain fork would have no peer, so a fresh run takes its
// place everywhere, and an input that bails has nothing to fall back on.
#pragma once

#include <stdnoreturn.h>

#include "server/server.h"

static inline bool sockets_are_input(void) { return control->setup.peer.kind != PEER_NONE; }

// In the engine's child, just before it becomes the target.
void sockets_guard_target(void);

// Before each request. Ends the command unless the peer and the target have met, or now do.
void sockets_require_meeting(struct server *server);

// Ends the command, because no worker can be had.
noreturn void sockets_give_up(const struct server *server);

// What stands in for a plain fork. It may bail.
struct result sockets_try_fresh(struct server *server);

// Counts and keeps the input that has just bailed. Returns the answer for the engine.
struct result sockets_set_aside(struct server *server);

// A plain fork has timed out. If that is a server which lacks the setting, says so.
void sockets_explain_timeout(const struct server *server);
