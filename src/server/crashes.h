// Crashes. One reaches the engine as news only from a process that has run no other input, and one
// from any such process reaches crashes/.
#pragma once

#include "server/server.h"

// Whether the engine takes the result for a crash.
bool crashes_is_one(const struct server *server, struct result result);

// Whether the engine is sure to drop the crash in the map, having saved its like.
bool crashes_is_old_news(const struct server *server);

// The worker has crashed, and `plain` is a plain fork's result for the same input. Returns the
// answer: that fork's, or the crash of a fresh run with the worker's draws.
struct result crashes_confirm(struct server *server, struct result plain);

// The same for a harness's loop, whose draws are not known.
struct result crashes_confirm_for_loop(struct server *server, struct result plain);

// For a run with no history that the engine has not asked for, or may not look at. If it has
// crashed and the engine does not save the like by the next request, we do. `recipe` is that of a
// fresh run.
void crashes_vouch_for(struct server *server, struct result result, const struct recipe *recipe);

// The map holds the crash that the engine is about to be given.
void crashes_note_answer(const struct server *server);
void crashes_note_new_file(const char *path);

// Before each request, and at the end.
void crashes_settle(void);
