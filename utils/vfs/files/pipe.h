// Pipes and FIFOs. They fill page by page, so they are full exactly when the kernel's would be.
#pragma once

#include "files/file.h"

extern const struct file_kind pipe_kind;

// One more end of the inode's pipe, which the first end creates.
struct file *pipe_open_end(struct inode *inode, int flags);

// The same, by the rules of open.
struct file *pipe_open_by_name(struct inode *inode, int flags);

// For splicing, where each piece of a page takes a slot that no later write joins.
// The first fails as a write would, unless a slot is free. The second returns false if none is.
void pipe_require_slot(struct file *file, bool may_block);
bool pipe_add_piece(struct file *file, const char *data, size_t bytes);

bool pipe_has_writers(const struct file *file);
long pipe_capacity(const struct file *file);
long pipe_set_capacity(struct file *file, unsigned bytes);
