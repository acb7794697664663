// The names in a real folder, as getdents64 gave them.
#pragma once

#include <dirent.h>

#include "tree/disk.h"

struct listing {
  size_t mapped_bytes, bytes;
  uint64_t filter[128];  // One bit per hash of a name.
  char records[];
};

// NULL if the folder cannot be read or exceeds the quota.
struct listing *listing_of(struct disk_node *folder);

// The record after `record`, the first after NULL, and NULL after the last.
const struct dirent64 *listing_next(const struct listing *listing, const struct dirent64 *record);

// Answers without a system call once the folder is listed. False means "perhaps not".
bool listing_lacks(struct disk_node *folder, const char *name, size_t length);

void listing_forget(struct disk_node *folder);
