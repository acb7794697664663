// Keeps the cache true to the disk between runs, and tells the profile what it holds.
#pragma once

#include "control.h"
#include "tree/inode.h"
#include "vfs.h"

// Changes in `output_folder`, which may be NULL, are never reported.
void revalidate_start(const struct inode *output_folder);

// Compares every cached name with the disk.
struct vfs_changes revalidate_cache(void);

// Starts the cache afresh if it has grown too large.
void revalidate_bound_cache(void);

// Adds the files that are new or newly used to the profile's list.
void revalidate_describe(struct control_observations *observations);
