// The state of the worker's pages, from /proc/self/pagemap.
#pragma once

#include "rewind/os/ranges.h"

enum page_filter {
  // Written since the last fork: anonymous and mapped by this process alone, or swapped out.
  PAGES_WRITTEN,
  PAGES_POPULATED,  // In memory or swapped out. All others read as zero, or as the file.
};

// Returns NULL, or why the page map is of no use.
const char *pagemap_open(void);

typedef bool page_visitor(uintptr_t address);

// Returns false if the map cannot be read, or as soon as `visit` does.
bool pagemap_visit(struct range range, enum page_filter filter, page_visitor *visit);
