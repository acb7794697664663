// The program and libraries that were loaded with the program, listed in the control block.
#pragma once

#include "control.h"
#include "rewind/os/ranges.h"

void modules_publish(struct control_status *status);

// NULL past the last.
const struct control_module *modules_at(size_t index);

// The module that holds `address`; empty if none does.
struct range modules_range_at(uintptr_t address);

// This library, whose memory is not the target's state.
struct range modules_own_range(void);
