// Upkeep of the cache between runs. vfs_revalidate is part of it.
#pragma once

#include "control.h"
#include "tree/inode.h"

// Changes in `output_folder`, which may be NULL, are never reported.
void revalidate_start(const struct inode *output_folder);

// Starts the cache afresh if it has grown too large.
void revalidate_bound_cache(void);

// Adds the files that are new or newly used to the profile's list.
void revalidate_describe(struct control_observations *observations);
