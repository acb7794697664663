// Chooses inputs that together have every tuple of a corpus, as the engine's awk script does: for
// each tuple from the rarest on that is still missing, the smallest input that has it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct candidate {
  char *path;
  const char *name;  // The end of the path, which also names its trace.
  off_t bytes;
  bool is_chosen;
};

struct corpus {
  struct candidate *items;
  size_t count;
};

// Every regular file below `folder`, in the order of preference.
struct corpus cover_list(const char *folder, bool skips_empty);

// `traces` is a folder that afl-showmap -Z has written. Returns the number of different tuples.
size_t cover_choose(struct corpus *corpus, const char *traces);
