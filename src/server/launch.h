// The engine starts a fork server: it makes two pipes, forks, and in the child moves their far ends
// into place and executes the target. The child adds the rewind runtime, and tells the server.
#pragma once

#include <sys/resource.h>

#include "control.h"

void launch_prepare(const struct control_setup *setup, int control_id);
void launch_note_pipe(const int ends[2]);

// These act only in the child.
// Linux schedules each session as a group, and a yield does not reach into another. So that the
// workers can share the engine's, the target gets only a process group and loses the terminal here,
// and the runtime starts its session. Returns false if it is to be started now.
bool launch_defers_session(void);
void launch_note_duplicate(int from, int to);
// Keeps the hard limit, so that the runtime can put its own size on top of -m.
void launch_adjust_memory_limit(struct rlimit *limit);
void launch_become_target(const char *path);
