// The server's side of the link: starting workers, giving them orders, and surviving their death.
#pragma once

#include "server/server.h"

// Makes sure that a worker that fits the command waits at its snapshot. Returns false if none does.
bool workers_prepare(struct server *server);

// Has that worker run the current input, with new draws.
struct result workers_try(struct server *server, enum link_task task, uint64_t limit_ns);

// Whether that run has bailed by itself, and not through the loss of its worker.
bool workers_have_bailed(const struct server *server);

// Times the current input a few times in a row, since a trial between two forks starts cold.
void workers_time_warm_runs(struct server *server);

// What decided the worker's latest run. Only valid until the next workers_prepare.
void workers_copy_recipe(const struct server *server, struct recipe *recipe);

// The enum draw_kind bits of all that the run depended on, start-up included.
uint32_t workers_drawn(const struct server *server);

// A fresh run: the current input in a new worker, with the draws of `recipe`, or new ones for NULL.
struct result workers_try_fresh(struct server *server, const struct recipe *recipe,
                                enum link_task task);

// Replaces the worker now and then, so that what start-up draws varies between runs too.
void workers_renew_if_due(struct server *server);

void workers_stop(struct server *server);
void workers_end_origin(struct server *server);

// Gives up rewinding for good, and tells the supervisor why.
void workers_refuse(struct server *server, enum reason_code reason, const char *phrase);

// Whether the latest run of the worker had more than one thread.
bool workers_had_threads(const struct server *server);

// The current input once more in the worker, with its threads in a random order. If that crashes or
// times out, `recipe` repeats it.
struct result workers_try_schedule(struct server *server, struct recipe *recipe);

// Whether the latest run of the worker, or the latest fresh run, has timed out in a deadlock.
bool workers_has_deadlocked(const struct server *server, enum link_role role);

// A plain run that starts from the origin. The input is in its real file, and the map is clear.
struct result workers_try_plain(struct server *server, uint64_t limit_ns, int kill_signal);
