// Keeps a process, and all that it starts or becomes, away from real sockets.
//
// The VFS never passes an address to the kernel. This is for whatever runs outside it: code before
// the fork server, a program that the runtime could not enter, or a fault of our own.
#pragma once

#include <stdbool.h>

// Cannot be undone. Returns false, with errno set, if the kernel has no seccomp filters.
bool network_guard_install(void);
