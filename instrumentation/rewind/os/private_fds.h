// The worker's own descriptors. They lie together above all of the target's.
#pragma once

#include <stdbool.h>

// Returns NULL, or why there is no room for them.
const char *private_fds_start(void);

int private_fds_first(void);
bool private_fds_include(int fd);

// Both return the private descriptor or a negated errno. Moving closes `fd`, and passes on an
// error.
int private_fds_copy(int fd);
int private_fds_move(long fd);

// Calls `visit` with every open descriptor of the process. Returns false if they cannot be listed.
bool private_fds_visit_all(void (*visit)(int fd));
