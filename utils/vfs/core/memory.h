// Two lifetimes, and the journal that connects them.
//
// Run memory is dropped as a whole at a rewind, except for what the start-up code allocated. Cache
// memory lasts until the cache starts afresh. Whoever changes an object that outlives the run saves
// it in the journal first, so a rewind costs as much as the run touched. Allocation bails on
// failure.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/outcome.h"

typedef void *allocator(size_t bytes);

void *run_allocate(size_t bytes);  // Not cleared.
void *run_new(size_t bytes);       // Cleared.
void run_free(void *block, size_t bytes);

void *cache_allocate(size_t bytes);  // Not cleared.
void *cache_new(size_t bytes);       // Cleared.
void cache_release(void);            // Of everything allocated since the checkpoint.

// host_map, bailing on failure.
void *memory_map(size_t bytes);

// `bytes` is a multiple of 8.
void journal_save(void *address, size_t bytes);

// Saves an object once a run. Those made by the run are born with `is_saved` set.
#define JOURNAL_TOUCH(object)                        \
  do {                                               \
    if (!(object)->is_saved && is_past_checkpoint) { \
      journal_save(object, sizeof *(object));        \
      (object)->is_saved = true;                     \
    }                                                \
  } while (0)

// Assigns to a variable of 8 bytes for the rest of the run.
#define JOURNAL_SET(variable, value) (journal_save(&(variable), 8), (variable) = (value))

void memory_checkpoint(void);
void memory_rewind(void);
