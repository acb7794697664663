// Making the pages of a freed block inaccessible, in place of writing tokens to pages that the
// program may never have touched. Callers hold the runtime's lock.
#pragma once

#include "rezzan/interpose.h"
#include "rezzan/memory.h"

// The rewinding runtime sets this in its workers, whose pages stay resident from run to run.
EXPORT extern char __rezzan_is_rewound;

// Returns where the sealed part begins. Tokens must be used before that.
uintptr_t seal_pages(struct range pages);

// Their contents are then unknown.
void seal_break(struct range pages);

bool seal_is_used(void);
