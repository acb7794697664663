// Pipes and FIFOs. They fill page by page, so they are full exactly when the kernel's would be.
#pragma once

#include "files/file.h"

extern const struct file_kind pipe_kind;

// One more end of the inode's pipe, which the first end creates.
struct file *pipe_open_end(struct inode *inode, int flags);

// The same, by the rules of open.
struct file *pipe_open_by_name(struct inode *inode, int flags);

// Whether a write of `bytes` would go through whole.
bool pipe_has_room(const struct file *file, size_t bytes);

long pipe_capacity(const struct file *file);
long pipe_set_capacity(struct file *file, unsigned bytes);
