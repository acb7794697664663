// Plain forks. The target's own, untouched fork server makes them, through the engine's pipes.
#pragma once

#include "server/server.h"

// After the handshake. If the fork server has other threads, plain runs start from the origin.
void stock_look_for_threads(struct server *server);

// The current input in a new fork, as the engine's answer. A timeout gets the engine's signal.
struct result stock_answer(struct server *server);

// The same for a run that the engine does not hear of.
struct result stock_try(struct server *server, uint64_t limit_ns);

// These two go on with a harness's loop if one is waiting.
struct result stock_answer_in_loop(struct server *server);
struct result stock_try_in_loop(struct server *server, uint64_t limit_ns);

// The engine's request as it stands, for a target that the server does not serve.
struct result stock_relay(struct server *server, uint64_t limit_ns);

// Kills a harness that waits between two iterations.
void stock_end_loop(struct server *server);

// After a handler of the engine's has run. One that stops the campaign kills the stock server.
void stock_follow_signal(struct server *server);

// The engine's limit, for a run that includes the start-up which rewound runs have left out.
uint64_t stock_limit_ns(const struct server *server);

// For runs that nobody waits for: far more than plain runs have been taking.
uint64_t stock_extra_limit_ns(const struct server *server);
