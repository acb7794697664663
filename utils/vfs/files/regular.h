// Regular files: the input, cached files, and whatever a run writes over or beside them.
#pragma once

#include "files/file.h"

extern const struct file_kind regular_kind;

// The page that holds byte `index * PAGE_BYTES`, or NULL for a hole. Its first `*bytes` are data,
// and zeros follow. Not for a file with a backing.
const uint8_t *regular_page(const struct inode *inode, uint64_t index, size_t *bytes);

bool regular_is_as_on_disk(const struct inode *inode);

// The first page from `index` on that is no hole, or PAGE_MAP_END.
uint64_t regular_next_data(const struct inode *inode, uint64_t index);

void regular_truncate(struct inode *inode, off_t bytes);
long regular_allocate(struct inode *inode, int mode, off_t offset, off_t bytes);
