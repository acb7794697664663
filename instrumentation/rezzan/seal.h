// Making the pages of a freed block inaccessible, in place of writing tokens to pages that the
// program may never have touched. Callers hold the runtime's lock.
#pragma once

#include "rezzan/interpose.h"
#include "rezzan/memory.h"

// The rewinding runtime sets this in its workers. Their pages stay resident from run to run, so
// filling them is cheap, while a change of mappings has to be made and undone in every run.
EXPORT extern char __rezzan_is_rewound;

// Returns false if tokens must be used after all.
bool seal_pages(struct range pages);

// Their contents are then unknown.
void seal_break(struct range pages);

bool seal_is_used(void);
