// The VFS's memory, and how a rewind puts it back.
//
// Cache memory holds what the disk has, and lasts until the cache starts afresh. Run memory holds
// everything else. What a run allocates is dropped as a whole. What start-up allocated stays, and
// is put back in one of three ways:
//
// - Copied back. This is the default, and asks nothing of the code that changes the object.
// - Journalled: whoever changes it saves it first. For objects that may come in thousands (open
//   files, inodes, names), for cached objects, and for globals.
// - Never changed: a run works on a copy. For the pages of files.
//
// Allocation bails on failure.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/outcome.h"

typedef void *allocator(size_t bytes);

void *run_allocate(size_t bytes);  // Not cleared.
void *run_new(size_t bytes);       // Cleared.

// The same, for what a rewind does not copy back. A run may free such a block of start-up's only
// if the journal has all of it.
void *kept_allocate(size_t bytes);
void *kept_new(size_t bytes);

void run_free(void *block, size_t bytes);

void *cache_allocate(size_t bytes);  // Not cleared.
void *cache_new(size_t bytes);       // Cleared.
void cache_release(void);            // Of everything allocated since the checkpoint.

// host_map, bailing on failure.
void *memory_map(size_t bytes);

// `bytes` is a multiple of 8. Does nothing before the checkpoint.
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

// Bails if start-up has run out of memory.
void memory_checkpoint(void);
void memory_rewind(void);
