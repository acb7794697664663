// The process's mappings, as the kernel lists them.
#pragma once

#include "rewind/os/ranges.h"

struct mapping {
  struct range range;
  int protection;
  bool is_shared;
  uint64_t inode;  // 0 for anonymous memory; the id for a System V segment.
  const char *name;
  // Only maps_visit_in_detail fills the rest.
  bool has_own_pages;  // Some page is anonymous or swapped out.
  bool is_mergeable;   // KSM may share its pages at any time.
  bool is_hugetlb;
  bool is_uncharged;  // Made with MAP_NORESERVE.
  bool is_wiped_by_fork, is_dropped_by_fork;
};

typedef void mapping_visitor(const struct mapping *mapping, void *context);

// Both go by rising address, and return false if the list cannot be read.
bool maps_visit(mapping_visitor *visit, void *context);
bool maps_visit_in_detail(mapping_visitor *visit, void *context);
