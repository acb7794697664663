// mmap of virtual files.
//
// The kernel can only map what is real. An unchanged file is mapped from the disk. Any other moves
// into a backing, which then serves its reads and writes too, so that mappings stay coherent.
#pragma once

#include "files/file.h"

// Takes a descriptor, a protection and mmap flags; see vfs_descriptor_to_map.
long mapping_descriptor(const struct call *call);
