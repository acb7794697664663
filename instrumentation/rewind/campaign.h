// The runtime's side of the control block. Plain runs do not have it mapped.
#pragma once

#include <stdnoreturn.h>

#include "control.h"

struct campaign {
  struct control *control;
  struct control_status *status;
  struct control_observations *observations;
  bool is_cmplog;
  int server_pid;
};

extern struct campaign campaign;

// Returns false unless `id` names the control block of the engine that started us.
bool campaign_join(const char *id, bool is_cmplog);

// One of these must follow. Some sanitizers need the zone's addresses for themselves.
void campaign_leave(void);
bool campaign_move_to_zone(void);

// Gives up rewinding for good, and tells the supervisor why.
void campaign_refuse(const char *reason);
bool campaign_is_refused(void);

// For a server whose engine has gone: ends it, and all that it has started.
noreturn void campaign_end(void);

// Ends this process where stock AFL++ would stop too. A server leaves the reason for the
// supervisor.
noreturn void campaign_fail(const char *reason);

// In a worker: leaves only the observations open to the target's stray writes.
void campaign_protect(void);

static inline void campaign_count(struct control_timing *timing, uint64_t nanoseconds) {
  timing->nanoseconds += nanoseconds;
  timing->runs++;
}
