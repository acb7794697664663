// The names in a real folder, as getdents64 gave them.
#pragma once

#include <dirent.h>

#include "tree/disk.h"

struct listing {
  size_t mapped_bytes, bytes;
  uint8_t *filter;  // One bit per hash of a name, at the end of the mapping.
  char records[];
};

// NULL if the folder cannot be read or exceeds the quota.
struct listing *listing_of(struct disk_node *folder);

// The record after `record`, the first after NULL, and NULL after the last.
const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record);

// Answers without a system call once the folder is listed, which it is when it has been asked for
// about as many names as it holds. False means "perhaps not".
bool listing_lacks(struct disk_node *folder, const char *name, size_t length);

void listing_forget(struct disk_node *folder);
