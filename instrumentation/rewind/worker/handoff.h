// The worker's side of the link, and of the engine's pipes.
#pragma once

#include <stdnoreturn.h>

#include "rewind/link.h"

// Waits for the order to start. By then the server's fork handlers have recorded their edges.
void handoff_begin(struct link *link);

// Copies the engine's pipes to private descriptors. Returns NULL, or why it cannot.
const char *handoff_take_pipes(void);

enum task handoff_await_order(void);
void handoff_report(enum outcome outcome, int status, bool is_spent);
noreturn void handoff_refuse(const char *reason);

// `path` may be NULL.
void handoff_name_changed_file(const char *path);
void handoff_leave_gate(void);

bool handoff_is_recalled(void);

// Sends the status and waits for the next request. Returns false if the engine had timed the run
// out meanwhile: the pid word for the new request is then a dead one, and the server must run it.
bool handoff_answer(int status);
