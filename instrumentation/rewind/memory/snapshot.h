// The target's memory at the snapshot, and the way back to it.
//
// All private writable memory is state. The keeper, a fork made at the snapshot, shares every page,
// so the first write to any page faults. While the process's fault count stands still, the hot set
// is therefore complete; when it moves, the page map names the pages to add.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Before the target's start-up code runs in the worker.
void snapshot_start(void);

// Returns NULL, or why memory cannot be rewound.
const char *snapshot_take(void);

// The two steps of a rewind. Each returns false if the worker must be replaced.
bool snapshot_undo_mappings(void);
// `faults` is the process's count after the last write that could reach the target's memory.
bool snapshot_restore(uint64_t faults, bool observe);
