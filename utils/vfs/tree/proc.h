// The part of /proc that describes this process, where the kernel would show the worker instead.
#pragma once

#include <limits.h>

#include "tree/entry.h"

// For a folder on a live file system. Returns NULL where the real entry will do, and may bail.
struct entry *proc_lookup(struct inode *folder, const char *name, size_t length);

// Whether the inode is /proc/self/`name`.
bool proc_is_own(const struct inode *inode, const char *name);

// The id of the thread whose folder in /proc/self/task this is, or 0.
int proc_thread_of(const struct inode *inode);

// What readlink shows for a descriptor of `inode`. Returns its length.
size_t proc_link_text(char text[PATH_MAX], const struct inode *inode);
