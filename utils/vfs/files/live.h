// Files that are made up as they are read: those in /proc and /sys.
#pragma once

#include "files/file.h"

// Opens one for reading.
struct file *live_open(struct inode *inode, int flags);

void live_checkpoint(void);
void live_rewind(void);
