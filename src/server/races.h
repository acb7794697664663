// Races between threads. The engine sees each input under one fixed order of threads, which keeps
// its coverage stable. Extra runs, within a small share of the time, try other orders.
#pragma once

#include "server/coverage.h"

// The worker has just answered the current input without a finding. Leaves the map as it is.
void races_explore_if_due(struct server *server);

// The worker has timed out with `rewound_map`, and a plain run has not. If that was a deadlock of
// threads, it is saved as a hang all the same.
void races_note_own_timeout(struct server *server, const struct map_copy *rewound_map);
