// mmap of virtual files.
//
// The kernel can only map what is real. An unchanged file is mapped from the disk. Any other moves
// into a memfd, which then serves its reads and writes too, so that mappings stay coherent.
#pragma once

#include "files/file.h"

// Takes a descriptor, a protection and mmap flags; see vfs_descriptor_to_map.
long mapping_descriptor(const struct call *call);

// For a file with a backing. `number` is SYS_pread64 or SYS_pwrite64.
long mapping_transfer(const struct inode *inode, long number, struct io *io);
void mapping_resize(const struct inode *inode, off_t bytes);

void mapping_rewind(void);
