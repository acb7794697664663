// Files left to the kernel, for a worker without the VFS. What a run does to descriptors, the
// working directory and the umask is undone.
//
// A change to the disk or to another process could not be. The input would then meet its own traces
// in the plain fork that confirms its crash. So such a call bails before it acts, and every effect
// outside the process happens once.
#pragma once

#include <stdbool.h>

#include "base/call.h"

enum {
  TRAIT_KNOWN = 1,
  TRAIT_TAKES_FD = 2,    // As its first argument.
  TRAIT_CREATES_FD = 4,  // At most two.
  TRAIT_MOVES_DATA = 8,  // Through that descriptor: a change outside, if other processes share it.
  TRAIT_CHANGES_OUTSIDE = 16,

  // What base/calls.inc says of each call.
  ONLY_VIRTUAL = 0,
  LOOKS = TRAIT_KNOWN,
  LOOKS_AT_FD = LOOKS | TRAIT_TAKES_FD,
  CREATES = LOOKS | TRAIT_CREATES_FD,
  CREATES_FROM_FD = LOOKS_AT_FD | TRAIT_CREATES_FD,
  MOVES = LOOKS_AT_FD | TRAIT_MOVES_DATA,
  RECEIVES = MOVES | TRAIT_CREATES_FD,
  CHANGES = LOOKS | TRAIT_CHANGES_OUTSIDE,
};

// Both return NULL, or why the descriptors cannot be tracked.
const char *kernel_files_start(bool input_is_stdin);
const char *kernel_files_checkpoint(void);

long kernel_files_call(const struct call *call, unsigned traits);

// For mmap: returns `fd`, or a verdict.
long kernel_files_to_map(int fd, int flags);

// Returns false if something could not be put back.
bool kernel_files_rewind(void);
