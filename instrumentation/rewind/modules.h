// The program and libraries that were loaded when the server began, listed in the control block.
#pragma once

#include "rewind/ranges.h"

void modules_publish(void);

// The module that holds `address`; empty if none does.
struct range modules_range_at(uintptr_t address);

// This library, whose memory is not the target's state.
struct range modules_own_range(void);
