// The engine's fuzzer_stats file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct engine_stats {
  uint64_t pid;
  uint64_t runs;
  uint64_t timeout_ms;
  uint64_t edges;
  uint64_t variable_edges;  // Those that ever differed between runs of one input.
  uint64_t modified_ns;     // The time of the file, which tells one version of it from the next.
};

// Both return false, and leave `stats` alone, unless every field is there. Some engines rewrite the
// file in place, so an incomplete one is normal.
bool engine_stats_parse(const char *text, size_t length, struct engine_stats *stats);
bool engine_stats_read(const char *instance_folder, struct engine_stats *stats);
