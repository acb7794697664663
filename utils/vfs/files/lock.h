// Advisory locks. The process's own are virtual, and the kernel is asked about those of others.
//
// The stock server has taken the locks of set-up for real, so the kernel would name them as
// another's. Set-up therefore asks nothing, and afterwards the server's locks are known.
#pragma once

#include "files/file.h"

long lock_whole_file(struct file *file, int operation);             // flock
long lock_range(struct file *file, int command, long description);  // fcntl

// Drops the locks of an open file, or for NULL those of the process. A mapping may keep
// those of its file, so asking for one of them later bails.
void lock_release(struct inode *inode, const struct file *owner);

// The stock fork: record locks of the process stay behind with the server.
void lock_pass_fork(struct inode *inode);

// Whether another process now holds a lock that start-up was given.
bool lock_is_contested(void);
