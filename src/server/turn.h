// AFL++ 5's hand-off to a harness that keeps its loop: one word at the end of the coverage map's
// segment says whose turn it is, and both sides sleep on it. That saves a stop, a signal and four
// pipe calls for each input.
//
// The engine is told to use its pipes, on which the server hears it. The server then takes the
// engine's place at the word.
#pragma once

#include "server/server.h"

// In the engine, before it reads its environment.
void turn_prepare(void);

// In the engine's child, just before it becomes the main target.
void turn_offer(struct link_launch *launch);

// The harness waits for its next input. Returns false if it has ended instead.
bool turn_give(const struct server *server);

// Makes a harness that survives its kill signal leave at the end of its iteration.
void turn_dismiss(const struct server *server);

enum turn_end { TURN_RETURNED, TURN_HARNESS_ENDED, TURN_TIMED_OUT };

enum turn_end turn_await(const struct server *server, uint64_t limit_ns);
