// Audits: now and then a rewound run is compared with a process that has run no other input.
//
// A difference is blamed on rewinding only if nothing else explains it:
// - If the run drew nothing, a plain fork is the reference. Forks that differ from each other show
//   a target that is random by itself. If they all agree, it is a mismatch, however rare.
// - If it drew something, any fork may differ. The reference is then a fresh run with those draws.
#pragma once

#include "server/coverage.h"

// Whether the time budget allows one, and the engine is not timing the current input.
bool audit_is_due(const struct server *server);

// Audits the queue entry that the supervisor has posted. Returns false if there is none.
bool audit_queue_entry(struct server *server);

// Audits the current input, whose rewound run has just ended without a crash. Returns the answer.
struct result audit_answer(struct server *server, struct result rewound);

// Picks the answer from a rewound run that did not crash, and the plain fork after it.
struct result audit_choose(struct server *server, struct result rewound,
                           const struct map_copy *rewound_map, struct result plain);
