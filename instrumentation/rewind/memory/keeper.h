// The keeper: an idle fork of the worker that holds its memory as it was, at no cost in copies.
// It is the origin's child, so the target cannot wait for it, and it ends with its socket.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Replaces any earlier keeper.
bool keeper_start(void);

// Copies the keeper's page at `address`. One that it does not have, because the stack has grown
// since, reads as zero.
bool keeper_fetch(uintptr_t address, void *page);
