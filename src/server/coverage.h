// The engine's coverage map, as several tries of one input share it.
#pragma once

#include "server/server.h"

// Settles the sizes in `launch`. Returns false if the map is no System V segment.
bool coverage_attach(struct coverage *coverage, struct link_launch *launch);
void coverage_detach(struct coverage *coverage);

// Before each try: removes what earlier ones have recorded.
void coverage_begin_try(struct coverage *coverage);

// Stands for all that the engine learns from a run: the raw map, and the status.
uint64_t coverage_fingerprint(const struct coverage *coverage, int status);

// Starts as {0}.
struct map_copy {
  uint8_t *bytes;
  size_t size;
};

void coverage_save(const struct coverage *coverage, struct map_copy *copy);
void coverage_restore(struct coverage *coverage, const struct map_copy *copy);

// For each edge, whether some run of a kind has hit it, and whether some has missed it. That is how
// the engine tells crashes apart, and hangs. Starts as {0}.
struct known_edges {
  struct map_copy marks;
};

bool known_edges_cover(const struct known_edges *known, const uint8_t *map, size_t bytes);
void known_edges_add(struct known_edges *known, const uint8_t *map, size_t bytes);
