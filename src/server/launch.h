// The engine starts a fork server: it makes two pipes, forks, and in the child moves their far ends
// into place and executes the target. The child adds the rewind runtime, and tells the server.
#pragma once

#include <sys/resource.h>

#include "control.h"

void launch_prepare(const struct control_setup *setup, int control_id);
void launch_note_pipe(const int ends[2]);

// These three act only in the child.
void launch_note_duplicate(int from, int to);
// Keeps the hard limit, so that the runtime can put its own size on top of -m.
void launch_adjust_memory_limit(struct rlimit *limit);
void launch_become_target(const char *path);
