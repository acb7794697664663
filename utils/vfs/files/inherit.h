// The descriptors that the process already has when the VFS starts.
#pragma once

#include <limits.h>

#include "vfs.h"

// Whether `path` is now the absolute path of the real descriptor's file.
bool inherit_real_path(int fd, char path[PATH_MAX]);

void inherit_descriptors(const struct vfs_setup *setup);

// The engine has written the first input, and moved standard input back to its start.
void inherit_pass_fork(void);
