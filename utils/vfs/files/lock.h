// Advisory locks, among the open files of this process only.
#pragma once

#include "files/file.h"

long lock_whole_file(struct file *file, int operation);             // flock
long lock_range(struct file *file, int command, long description);  // fcntl

// Drops the locks of an open file, or for NULL those of the process.
void lock_release(struct inode *inode, const struct file *owner);
