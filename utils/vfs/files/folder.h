// Reading folders: the disk's records in the disk's order, then the names that the run has added.
#pragma once

#include "files/file.h"

extern const struct file_kind folder_kind;

bool folder_is_empty(struct inode *folder);

// getdents64
long folder_read_records(struct file *file, long buffer, size_t capacity);
