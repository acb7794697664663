// The target's memory at the snapshot, and the way back to it.
//
// All private writable memory is state. A *write barrier* tells which of it a run has changed:
//
// 1. The keeper, a fork made at the snapshot, shares every page. So the first write to any page
//    faults, whether the target makes it or the kernel does for a call, and the page map then shows
//    the page as the worker's alone.
// 2. Every fault counts in getrusage. While that count stands still, no page has been written for
//    the first time, and the hot set holds all that can differ from the snapshot.
// 3. When the count moves, the page map names the pages to add, and the keeper has their old bytes.
//
// A written page never faults again. So it may leave the hot set only if it gets a barrier back, by
// being discarded or through a new keeper, and nothing else may discard or share a page of state.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Before the target's code runs in the worker. Returns NULL, or what the kernel lacks.
const char *snapshot_start(void);

// Has the profile list the globals that change from now to the snapshot.
void snapshot_watch_startup(void);

// Returns NULL, or why memory cannot be rewound.
const char *snapshot_take(void);

// The two steps of a rewind. Each returns false if the worker must be replaced.
bool snapshot_undo_mappings(void);
// `faults` is the process's count after the last write that could reach the target's memory.
bool snapshot_restore(uint64_t faults, bool observe);
