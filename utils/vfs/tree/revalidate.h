// Keeps the cache true to the disk between runs.
#pragma once

#include "tree/inode.h"
#include "vfs.h"

// Changes in `output_folder`, which may be NULL, are never reported.
void revalidate_start(const struct inode *output_folder);

// Compares every cached name with the disk.
struct vfs_changes revalidate_cache(void);

// Starts the cache afresh if it has grown too large.
void revalidate_bound_cache(void);
