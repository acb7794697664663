// Keeps the cache true to the disk between runs.
#pragma once

#include "tree/inode.h"
#include "vfs.h"

// Changes in `output_folder`, which may be NULL, are never reported.
void revalidate_start(const struct inode *output_folder);

// Tells the profile of the names that are newly used, and decides how closely to watch them.
void revalidate_take_news(void);

// Whether a mutator may have changed a file that the target uses.
bool revalidate_is_urgent(void);

struct vfs_changes revalidate_cache(void);

// After each run. Starts the cache afresh if it has grown too large.
void revalidate_end_run(void);
