#include "server/coverage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "base/bytes.h"

// CmpLog's table starts with the hit counts, which say how much of the rest is valid. They fit in
// this many bytes in every release.
enum { COMPARISON_HEADER_BYTES = 8 << 16, MAP_UNIT = 64 };
enum { SEEN_HIT = 1, SEEN_MISSED = 2 };

// Lowers `*bytes` to the segment's size.
static uint8_t *attach(int id, size_t *bytes) {
  struct shmid_ds segment;
  void *memory = id >= 0 && shmctl(id, IPC_STAT, &segment) == 0 ? shmat(id, NULL, 0) : NULL;
  if ((intptr_t)memory == -1) memory = NULL;
  *bytes = memory ? min_size(*bytes, round_down(segment.shm_segsz, sizeof(uint64_t))) : 0;
  return memory;
}

bool coverage_attach(struct coverage *coverage, struct link_launch *launch) {
  coverage->map_bytes = launch->map_bytes ? round_up(launch->map_bytes, MAP_UNIT) : SIZE_MAX;
  coverage->comparison_bytes = COMPARISON_HEADER_BYTES;
  coverage->map = attach(launch->map_id, &coverage->map_bytes);
  coverage->comparisons = attach(launch->comparisons_id, &coverage->comparison_bytes);
  launch->map_bytes = coverage->map_bytes;
  launch->comparison_bytes = coverage->comparison_bytes;
  return coverage->map != NULL;
}

void coverage_detach(struct coverage *coverage) {
  if (coverage->map) shmdt(coverage->map);
  if (coverage->comparisons) shmdt(coverage->comparisons);
  coverage->map = coverage->comparisons = NULL;
}

void coverage_begin_try(struct coverage *coverage) {
  if (!coverage->is_clear) {
    memset(coverage->map, 0, coverage->map_bytes);
    if (coverage->comparisons) memset(coverage->comparisons, 0, coverage->comparison_bytes);
  }
  coverage->is_clear = false;
}

uint64_t coverage_fingerprint(const struct coverage *coverage, int status) {
  // Whether a core was dumped is not the run's doing.
  return bytes_hash(coverage->map, coverage->map_bytes) + (status & ~WCOREFLAG);
}

// Clears the copy if its size changes.
static void resize(struct map_copy *copy, size_t size) {
  if (copy->size == size) return;
  free(copy->bytes);
  *copy = (struct map_copy){calloc(size, 1), size};
  if (!copy->bytes) abort();
}

void coverage_save(const struct coverage *coverage, struct map_copy *copy) {
  resize(copy, coverage->map_bytes);
  memcpy(copy->bytes, coverage->map, copy->size);
}

void coverage_restore(struct coverage *coverage, const struct map_copy *copy) {
  memcpy(coverage->map, copy->bytes, copy->size);
  coverage->is_clear = false;
}

bool known_edges_cover(const struct known_edges *known, const uint8_t *map, size_t bytes) {
  if (known->marks.size != bytes) return false;
  uint8_t news = 0;
  for (size_t i = 0; i < bytes; i++)
    news |= (map[i] ? SEEN_HIT : SEEN_MISSED) & ~known->marks.bytes[i];
  return !news;
}

void known_edges_add(struct known_edges *known, const uint8_t *map, size_t bytes) {
  resize(&known->marks, bytes);
  for (size_t i = 0; i < bytes; i++) known->marks.bytes[i] |= map[i] ? SEEN_HIT : SEEN_MISSED;
}
